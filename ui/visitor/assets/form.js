// Improves the form: a counter, replies in place, posting without leaving the
// thread, and a draft and receipts that survive a reload. It never holds back a
// post: the server alone decides.

const receiptLife = 3 * 86400e3;

/**
 * @param {string} id
 * @returns {any}
 */
const byId = (id) => document.getElementById(id);

/** @param {HTMLFormElement} form */
function improve(form) {
  const { text, name, parent, page, site } = /** @type {Record<string, HTMLInputElement>} */ (/** @type {unknown} */ (form.elements));
  const counter = byId("counter"), hint = byId("hint"), replying = byId("replying"), problem = byId("problem");
  const says = { ...counter.dataset, ...hint.dataset }; // the site's limits, and translated sentences
  const addressee = replying.querySelector("bdi");
  const home = document.createElement("div"); // holds the receipts, and the form's place
  form.before(home);

  const key = `postern ${site.value} ${page.value}`;
  /** @type {Record<string, number>} when each receipt's address was issued */
  const receipts = {};

  // Where the frame may store nothing, the loader does it for the life of the tab.
  function save() {
    const draft = { text: text.value, name: name.value, parent: parent.value, to: addressee.textContent, receipts };
    const keep = draft.text || draft.name || Object.keys(receipts).length ? JSON.stringify(draft) : "";
    try {
      if (keep) localStorage.setItem(key, keep);
      else localStorage.removeItem(key);
    } catch {
      window.parent.postMessage({ key, keep }, "*");
    }
  }

  function recall() {
    try {
      restore(localStorage.getItem(key));
    } catch {
      addEventListener("message", ({ source, data }) => source === window.parent && data?.kept && restore(data.kept));
      window.parent.postMessage({ key }, "*");
    }
  }

  /** @param {string?} saved */
  function restore(saved) {
    const kept = JSON.parse(saved ?? "{}");
    Object.assign(receipts, kept.receipts);
    name.value ||= kept.name ?? "";
    if (!text.value && kept.text) {
      text.value = kept.text;
      if (!parent.value) replyTo(kept.parent, kept.to);
      count();
    }
    showReceipts();
  }

  function replyTo(id = "", to = "") {
    parent.value = id;
    addressee.textContent = to;
    replying.hidden = !id;
    (byId("postern-" + id)?.querySelector(".answer") ?? home).after(form);
  }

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
      const body = new URLSearchParams({ text: value, site: site.value });
      const response = await fetch(says.measure, { method: "POST", body }).catch(() => null);
      const measured = response?.ok ? await response.json() : { chars, links };
      if (text.value === value) showCount(measured);
    }, 300);
  }

  /**
   * Asks for the page that a plain form would get, to take a part of it.
   * @param {string} url
   * @param {URLSearchParams} [body]
   */
  async function load(url, body) {
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers: { Accept: "text/html" } }).catch(() => null);
    const html = await response?.text().catch(() => "");
    const answer = new DOMParser().parseFromString(html ?? "", "text/html");
    return { response, receipt: /** @type {HTMLElement?} */ (answer.querySelector(".receipt")), reason: answer.getElementById("problem") };
  }

  /** @param {Awaited<ReturnType<typeof load>>} failure */
  function complain({ response, reason }) {
    if (reason?.dataset.code === "unknown_parent") replyTo();
    problem.textContent = reason?.textContent || (response?.status === 413 ? says.large : says.unavailable);
    problem.hidden = false;
    problem.scrollIntoView({ block: "nearest" });
  }

  /** @param {HTMLElement} receipt */
  function show(receipt) {
    const earlier = byId(receipt.id);
    if (earlier) earlier.replaceWith(receipt);
    else home.append(receipt);
    receipt.querySelector("form")?.addEventListener("submit", async (event) => {
      event.preventDefault();
      const result = await load(/** @type {HTMLFormElement} */ (event.target).action, new URLSearchParams());
      if (result.receipt) show(result.receipt).focus();
      else complain(result);
    });
    return receipt;
  }

  // A rejected comment looks pending for good, so receipts also expire.
  async function showReceipts() {
    for (const [url, issued] of Object.entries(receipts)) {
      if (Date.now() - issued < receiptLife) {
        const { response, receipt } = await load(url);
        const pending = receipt?.dataset.status === "pending";
        if (pending) show(receipt);
        if (pending || !(receipt || response?.status === 404)) continue;
      }
      delete receipts[url];
      save();
    }
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    problem.hidden = true;
    const result = await load(form.action, new URLSearchParams(/** @type {any} */ (new FormData(form))));
    form.ariaBusy = null;
    if (!result.response || !result.receipt) return complain(result);
    receipts[result.response.url] = Date.now();
    text.value = "";
    replyTo();
    count();
    save();
    show(result.receipt).focus();
  });

  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest(".answer, #replying a");
    if (!link) return;
    event.preventDefault();
    const comment = link.matches(".answer") ? link.closest("article") : null;
    replyTo(comment?.id.replace("postern-", ""), comment?.querySelector("bdi")?.textContent);
    save();
    text.focus();
  });

  text.addEventListener("input", () => {
    problem.hidden = true;
    count();
  });
  form.addEventListener("input", save);
  count();
  recall();
}

if (byId("form")) improve(byId("form"));
