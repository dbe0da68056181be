// Counts a draft as the server will, and warns of a rule that it would break.
import { byId } from "./page.js";

/**
 * Returns the function that brings the counter and the hint up to date.
 * @param {HTMLInputElement} text
 * @param {string} site
 */
export function counterOf(text, site) {
  const counter = byId("counter"), hint = byId("hint");
  const says = { ...counter.dataset, ...hint.dataset }; // the site's limits, and translated sentences

  /** @param {{chars: number, links?: number, code?: string}} measured */
  function showCount({ chars, links, code }) {
    counter.textContent = `${chars} / ${says.max}`;
    counter.classList.toggle("over", chars > +says.max);
    const warning = code === "unbroken_string" ? says.unbroken : chars > +says.max ? says.long : "";
    const sentence = warning || (links ? says.links : "");
    if (hint.textContent !== sentence) hint.textContent = sentence;
    hint.classList.toggle("over", !!warning);
  }

  // Plain writing is counted here. Whatever cleaning might change is estimated
  // at once, then measured by the server, which knows every rule.
  const doubtful = new RegExp(`[^\\P{C}\\n]|[\\p{M}\\p{DI}\\p{Sk}]|[.:。．｡：․﹒﹕︓]\\S|\\S{${says.run}}`, "u");
  const invisible = /(?![\s\u200c\u200d]|[\u{e0020}-\u{e007f}])[\p{Cc}\p{DI}]|\ufeff/gu;
  let timer = 0;

  function count() {
    const value = text.value;
    const parts = value.replace(invisible, "").split(/(?:https?:\/\/|www\.)[!-~]*[\w/]/i);
    const cleaned = parts.join("[…]").trim(), links = parts.length - 1;
    const chars = [...(Intl.Segmenter ? new Intl.Segmenter().segment(cleaned) : cleaned)].length;
    const unsure = doubtful.test(value);
    if (unsure && hint.textContent) counter.textContent = `${chars} / ${says.max}`; // the hint waits, so as not to flicker
    else showCount({ chars, links });
    clearTimeout(timer);
    if (!unsure) return;
    timer = setTimeout(async () => {
      const body = new URLSearchParams({ text: value, site });
      const response = await fetch(says.measure, { method: "POST", body }).catch(() => null);
      const measured = response?.ok ? await response.json() : { chars, links };
      if (text.value === value) showCount(measured);
    }, 300);
  }

  return count;
}
