// The keys, clicks and forms of the queue and of a post's evidence. Both pages are complete without it.

import { decide, loadMore, undo } from "./actions.js";
import { current, moveTo, press, step } from "./cursor.js";
import { CARD, one } from "./dom.js";
import { forgetDraft, showDrafts } from "./drafts.js";
import { held, hold } from "./requests.js";
import { selection, showSelection, tickAll } from "./selection.js";

const queue = one("#queue");

/** @param {string[]} verdicts whichever of them is on offer */
function give(...verdicts) {
  const button = `[name=verdict]:is(${verdicts.map((verdict) => `[value=${verdict}]`).join()})`;
  if (selection().pick.length === 0) press(button);
  else if (one(`#selection ${button}`)?.checkVisibility()) one(`#selection ${button}`)?.click();
}

/** @type {Record<string, () => void>} */
const keys = {
  a: () => give("approve"),
  r: () => give("reject", "withdraw"),
  f: () => give("flag"),
  c: () => {
    press(".reply:not([open]) summary");
    one("textarea", current())?.focus();
  },
  u: () => (queue ? undo() : one("#undo button")?.click()),
  z: () => keys.u(),
  Escape: () => (queue ? tickAll(false) : one("#list")?.click()),
  ...(queue && {
    j: () => step(1),
    k: () => step(-1),
    x: () => press(":scope > input"),
    X: () => one("#shown")?.click(),
    e: () => press("[data-key=e]"),
    g: () => press("[data-key=g]"),
    n: () => one("#arrivals:not([hidden])")?.click(),
    "/": () => one("[type=search]")?.focus(),
    "?": () => one("#help")?.togglePopover(),
  }),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.isComposing) return;
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    const reply = target.closest(".reply");
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) one("button", reply)?.click();
    if (event.key !== "Escape") return;
    reply?.removeAttribute("open");
    return moveTo(current());
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (held || (queue?.inert && !"uz".includes(event.key))) return event.repeat ? undefined : hold();
  if (!Object.hasOwn(keys, event.key) || (one("#help:popover-open") && event.key !== "?")) return;
  event.preventDefault();
  // A key that is held down may move, but must not decide what nobody has read.
  if (!event.repeat || "jk".includes(event.key)) keys[event.key]();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  moveTo(target.closest(CARD), false);
  if (target instanceof HTMLAnchorElement && target.rel === "next" && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    loadMore(target.href);
  }
}

/** @param {SubmitEvent} event */
function onSubmit(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const button = event.submitter;
  if (!queue && button?.closest(".reply")) forgetDraft(form); // a refusal brings it back
  if (!queue || !button || button.closest("[data-page]") || !form.matches("#undo, #queue form")) return;
  event.preventDefault();
  if (form.matches("#undo")) undo(button);
  else decide(form, button);
}

moveTo(one(".post:target") ?? one(CARD), false);
showDrafts();
showSelection();
document.addEventListener("keydown", onKey);
document.addEventListener("submit", onSubmit);
queue?.addEventListener("click", onClick);
queue?.classList.add("scripted");
one(".keys")?.removeAttribute("hidden");

// On a narrow screen the current tab may start out of sight.
const tab = one("#tabs [aria-current]");
tab?.parentElement?.scrollTo({ left: tab.offsetLeft - 100 });
