// Improves the form: replies in place, posting without leaving the thread, and a
// draft and receipts that survive a reload. It never holds back a post: the
// server alone decides.
import { counterOf } from "./counter.js";
import { byId, load } from "./page.js";
import { sendPost } from "./send.js";
import { recall, store } from "./storage.js";

const receiptLife = 3 * 86400e3;

/** @param {HTMLFormElement} form */
function improve(form) {
  const { text, name, parent, page, site, send } = /** @type {Record<string, HTMLInputElement>} */ (/** @type {unknown} */ (form.elements));
  const replying = byId("replying"), problem = byId("problem"), says = byId("hint").dataset;
  const addressee = replying.querySelector("bdi");
  const count = counterOf(text, site.value);
  const home = document.createElement("div"); // holds the receipts, and the form's place
  form.before(home);

  // Present when a plain form's post led here, to be sent on with a proof of work.
  /** @type {HTMLElement?} */
  const challenge = byId("challenge");

  const key = `postern ${site.value} ${page.value}`;
  /** @type {Record<string, number>} when each receipt's address was issued */
  const receipts = {};

  function save() {
    const draft = { text: text.value, refused: text.defaultValue, name: name.value, parent: parent.value, to: addressee.textContent, receipts };
    store(key, draft.text || draft.name || Object.keys(receipts).length ? JSON.stringify(draft) : "");
  }

  /** @param {string?} saved */
  function restore(saved) {
    const kept = JSON.parse(saved ?? "{}");
    Object.assign(receipts, kept.receipts);
    name.value ||= kept.name ?? "";
    // Reloading a refusal brings back the refused text, without what was typed since.
    if (kept.text && (!text.value || text.value === kept.refused)) {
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

  /** @param {import("./page.js").Answer} failure */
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

  /**
   * Posts the form as it is now. What is typed in the meantime stays in it.
   * @param {HTMLElement?} [unsolved] a challenge that the server has already set
   */
  async function post(unsolved) {
    // Not aria-busy on the form, which would keep screen readers from its status.
    if (send.ariaDisabled) return;
    send.ariaDisabled = "true";
    problem.hidden = true;
    const sent = text.value;
    const result = await sendPost(form.action, new URLSearchParams(/** @type {any} */ (new FormData(form))), unsolved);
    send.ariaDisabled = null;
    if (!result.response || !result.receipt) return complain(result);
    const address = new URL(result.response.url);
    address.search = challenge?.dataset.receiptQuery ?? address.search;
    receipts[address.href] = Date.now();
    if (text.value !== sent) {
      result.receipt.role = "alert"; // read out, as the focus stays with the writer
      show(result.receipt);
      return save();
    }
    text.value = text.defaultValue = "";
    replyTo();
    count();
    save();
    if (challenge) location.replace(address);
    else show(result.receipt).focus();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    post();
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
  if (challenge) post(challenge); // first, so that no part of an older draft is posted unasked
  recall(key, restore);
}

if (byId("form")) improve(byId("form"));
