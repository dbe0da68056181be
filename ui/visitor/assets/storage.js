// Keeps a string across reloads. Where the frame may store nothing, the loader
// does it for the life of the tab.

/**
 * @param {string} key
 * @param {string} keep empty to forget
 */
export function store(key, keep) {
  try {
    if (keep) localStorage.setItem(key, keep);
    else localStorage.removeItem(key);
  } catch {
    parent.postMessage({ key, keep }, "*");
  }
}

/**
 * @param {string} key
 * @param {(kept: string?) => void} restore called at once, or when the loader answers
 */
export function recall(key, restore) {
  try {
    restore(localStorage.getItem(key));
  } catch {
    addEventListener("message", ({ source, data }) => source === parent && data?.kept && restore(data.kept));
    parent.postMessage({ key }, "*");
  }
}
