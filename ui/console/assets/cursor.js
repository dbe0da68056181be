// The card that the keys act on.

import { all, CARD, one } from "./dom.js";

export const current = () => one(".post.current");

/** @param {Element | null | undefined} card */
export function moveTo(card, scroll = true) {
  if (!(card instanceof HTMLElement)) return;
  current()?.classList.remove("current");
  card.classList.add("current");
  if (!scroll) return;
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

/** @param {1 | -1} direction */
export function step(direction) {
  const cards = all(CARD);
  const next = cards[cards.findIndex((card) => card === current()) + direction];
  if (next || direction < 0) moveTo(next ?? current());
  else one("#pager [rel=next]")?.click();
}

/**
 * Moves on to the first card that is not among these, or else back to the last.
 * @param {HTMLElement[]} cards
 */
export function movePast(cards) {
  const shown = all(CARD);
  const stays = (/** @type {HTMLElement} */ card) => !cards.includes(card);
  const next = shown.slice(shown.findIndex((card) => card === current())).find(stays);
  moveTo(next ?? shown.findLast(stays), next !== current());
}

/**
 * Presses a control of the current card. A card that is out of sight is only brought back.
 * @param {string} selector
 */
export function press(selector) {
  const card = current();
  if (!card || card.hidden) return;
  const { top, bottom } = card.getBoundingClientRect();
  if (bottom < 0 || top > innerHeight) moveTo(card);
  else one(selector, card)?.click();
}
