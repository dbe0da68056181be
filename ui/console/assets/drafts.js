// An unsent reply lasts as long as the tab: through an undo, a reload and a new sign-in.

import { inputs } from "./dom.js";

const BOX = ".reply textarea";

/** @type {(part: Element) => string} */
const keyOf = (part) => `reply ${part.closest(".post")?.id}`;

/** @type {(card: HTMLElement) => boolean} */
export const hasDraft = (card) => inputs(BOX, card).some((box) => box.value.trim());

/** @type {(part: Element) => void} takes a card or any part of it */
export const forgetDraft = (part) => sessionStorage.removeItem(keyOf(part));

export function showDrafts() {
  for (const box of inputs(BOX)) {
    box.value ||= sessionStorage.getItem(keyOf(box)) ?? "";
    if (box.value) box.closest("details")?.setAttribute("open", "");
  }
}

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement && target.matches(BOX)) sessionStorage.setItem(keyOf(target), target.value);
});
