// Improves pages that work without it: relative times, and the frame's half of
// the talk with the loader.
const root = document.documentElement;

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["year", 31557600], ["month", 2629800], ["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat(root.lang);
const absolute = new Intl.DateTimeFormat(root.lang, { dateStyle: "long", timeStyle: "short" });

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const then = Date.parse(time.dateTime);
    const age = (Date.now() - then) / 1000;
    const unit = units.find(([, seconds]) => age >= seconds);
    time.title = absolute.format(then);
    time.textContent = unit ? relative.format(-Math.floor(age / unit[1]), unit[0]) : (root.dataset.now ?? "");
  }
}
showTimes();
setInterval(showTimes, 30000);

// Only the site's origins can be the parent, and they learn no text.
/** @param {object} message */
const tell = (message) => parent.postMessage(message, "*");
const tellHeight = () => tell({ height: Math.ceil(root.getBoundingClientRect().height) });

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (target) tell({ top: target.getBoundingClientRect().top + scrollY });
}

if (parent !== window) {
  root.classList.add("framed");
  const fixedTheme = root.dataset.theme;
  const rootRule = /** @type {CSSStyleRule} */ (document.styleSheets[0].cssRules[0]);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || !data?.look) return;
    const { theme, font, host } = JSON.parse(data.look);
    root.dataset.theme = fixedTheme ?? theme;
    if (font) rootRule.style.setProperty("--font", font + ", system-ui, sans-serif");
    // A comment's link should open the owner's page, not the bare thread.
    for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("a:has(time)"))) {
      if (/^https?:/.test(host)) Object.assign(link, { href: host + link.hash, target: "_parent" });
    }
    const first = !root.classList.contains("sized");
    root.classList.add("sized");
    tellHeight();
    if (first) reveal();
  });
  addEventListener("hashchange", reveal);
  new ResizeObserver(tellHeight).observe(root);
  tell({ title: document.title });
}
