// Postern's loader: keeps one frame with this page's comments after its own
// script tag, or in the element that the tag's data-target selects.
(() => {
  const { src } = /** @type {HTMLScriptElement} */ (document.currentScript);
  // A router may run this file again; the first run keeps watching.
  const running = Symbol.for("postern");
  if (!Reflect.defineProperty(window, running, { value: {} })) return;

  let frame = document.createElement("iframe");
  const note = document.createElement("p");
  let shown = "", told = "", heard = false, linked = "";

  function sync() {
    const tag = [...document.scripts].findLast((script) => script.src === src);
    const target = tag?.dataset.target;
    const inline = !target && tag?.closest("body");
    const box = inline ? tag?.parentElement : document.readyState !== "loading" && document.querySelector(target || "body");
    if (!tag || !(box instanceof HTMLElement)) return unmount();
    const data = { ...tag.dataset, ...(target && box.dataset) };

    const route = /^#!?(\/.*)/.exec(location.hash)?.[1];
    const url = new URL("thread", src);
    const query = url.searchParams;
    query.set("page", data.page || location.pathname + (route ?? location.search));
    data.lang ||= box.closest("[lang]")?.getAttribute("lang") ?? "";
    for (const key of ["site", "lang", "accent", "color", "background"]) {
      if (data[key]) query.set(key, data[key]);
    }
    const comment = /^#postern-(\w+)$/.exec(location.hash)?.[1] ?? "";
    if (url.href !== shown || !frame.isConnected || (comment && comment !== linked)) {
      shown = url.href;
      if (comment) {
        query.set("from", comment);
        url.hash = location.hash;
      }
      mount(url, !comment);
      if (inline) tag.after(frame);
      else box.append(frame);
    }
    linked = comment;

    const style = getComputedStyle(box);
    const theme = data.theme === "light" || data.theme === "dark" ? data.theme : isLight(style.color) ? "dark" : "light";
    const font = data.font || style.fontFamily.replace(/^"?Times.*/, "");
    const look = JSON.stringify({ theme, font, host: route ? "" : location.href.split("#")[0] });
    // A frame is transparent only while its scheme matches its page's.
    frame.style.colorScheme = theme;
    if (heard && look !== told) frame.contentWindow?.postMessage({ look: (told = look) }, url.origin);
  }

  function unmount() {
    frame.remove();
    note.remove();
    heard = false;
  }

  /**
   * A new frame, since a new src would add to the history.
   * @param {URL} url
   * @param {boolean} lazy
   */
  function mount(url, lazy) {
    unmount();
    const height = (!lazy && frame.style.height) || "320px"; // a link within the thread should not make the page jump
    const own = (frame = document.createElement("iframe"));
    Object.assign(own, { title: "Comments", loading: lazy ? "lazy" : "eager", src: url.href });
    Object.assign(own.style, { display: "block", width: "100%", height, border: "0" });
    own.onload = () => setTimeout(() => {
      if (heard || !own.isConnected) return;
      note.textContent = `Comments cannot be shown: Postern is unreachable, or ${location.origin} is not one of its origins.`;
      own.style.height = "0";
      own.after(note);
    }, 1500);
  }

  /** @param {string} color rgb(), or any notation that starts with lightness */
  function isLight(color) {
    const [a, b, c] = (color.match(/[\d.]+/g) ?? []).map(Number);
    return color.startsWith("rgb") ? a + b + c > 420 : a > (color.startsWith("l") ? 55 : 0.55);
  }

  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== new URL(src).origin) return;
    if (data.title) {
      frame.title = data.title;
      note.remove();
      heard = true;
      told = "";
      sync();
    }
    if (data.height) frame.style.height = data.height + "px";
    if (data.top >= 0) scrollBy(0, frame.getBoundingClientRect().top + data.top - 80);
    // Blocking third-party cookies denies the frame its storage, so it borrows this tab's.
    if (!data.key?.startsWith("postern ")) return;
    try {
      if ("keep" in data) sessionStorage.setItem(data.key, data.keep);
      else frame.contentWindow?.postMessage({ kept: sessionStorage.getItem(data.key) }, origin);
    } catch { /* blocked too */ }
  });

  addEventListener("DOMContentLoaded", sync);
  // Routers and theme switches share no event, so look five times a second.
  setInterval(sync, 200);
  sync();
})();
