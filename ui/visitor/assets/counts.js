// Postern's counts: fills each element marked data-postern-count with the number
// of comments on the page that the attribute, or the enclosing link, names.
(() => {
  const { src, dataset } = /** @type {HTMLScriptElement} */ (document.currentScript);
  const batchSize = 20; // keeps the address within what proxies accept
  /** @type {WeakMap<Element, string>} */
  const asked = new WeakMap();

  /** @param {Element} element */
  const pageOf = (element) => element.getAttribute("data-postern-count") || element.closest("a")?.href || location.href;

  /** @param {Element[]} batch */
  async function fill(batch) {
    const url = new URL("counts", src);
    if (dataset.site) url.searchParams.set("site", dataset.site);
    for (const element of batch) {
      asked.set(element, pageOf(element));
      url.searchParams.append("page", pageOf(element));
    }
    const response = await fetch(url, { credentials: "omit" });
    if (!response.ok) return;
    const { counts } = await response.json();
    batch.forEach((element, i) => (element.textContent = counts[i]));
  }

  function sync() {
    const fresh = [...document.querySelectorAll("[data-postern-count]")].filter((e) => asked.get(e) !== pageOf(e));
    while (fresh.length) fill(fresh.splice(0, batchSize));
  }

  new MutationObserver(sync).observe(document, { childList: true, subtree: true });
  sync();
})();
