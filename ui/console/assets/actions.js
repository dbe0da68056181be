// Deciding, undoing and paging without a page load: each posts the page's own form, and
// takes cards from the page that comes back.

import { showArrivals } from "./arrivals.js";
import { current, movePast, moveTo } from "./cursor.js";
import { all, CARD, copy, inputs, one, say } from "./dom.js";
import { forgetDraft, hasDraft, showDrafts } from "./drafts.js";
import { enqueue, load, report } from "./requests.js";
import { boxesOf, selection, showSelection, tickAll } from "./selection.js";

/** A selection of this many cards still fits in one request body. */
const MOST_CARDS = 350;

/** @type {(card: HTMLElement, root: ParentNode) => HTMLElement | null} the card for the same post or group */
const twinOf = ({ id, dataset }, root) => one(dataset.group ? `#${id}, .post[data-group="${dataset.group}"]` : `#${id}`, root);

/**
 * Adds to a section's end the cards that it lacks, except for new posts that belong further up.
 * No other card moves or changes: a key or a click must act on what the moderator read.
 * @param {Document} page
 * @param {string} section
 */
function extend(page, section, paging = false) {
  const [list] = all(`${section} .posts`);
  const fresh = all(`${section} .post`, page);
  const end = fresh.findLastIndex((card) => twinOf(card, list));
  const shownAt = Number(one("#selection")?.dataset.shown);
  const added = fresh.filter((card, i) => !twinOf(card, list) && (i > end || Number(card.dataset.arrived) <= shownAt));
  const fits = paging || list.childElementCount < MOST_CARDS;
  if (fits) list.append(...added);
  showDrafts();
  if (section === "#attempts") return copy(page, "#attempts-head");
  if (paging || (fits && (list.contains(fresh.at(-1) ?? null) || !one("[rel=next]", page)))) copy(page, "#pager");
  const everything = !!one("#everything :checked");
  copy(page, "#everything", "#nothing");
  // "All" covers a further page, but not a post that has come out of a group: it may have been kept.
  const covered = paging ? added.filter((card) => fresh.indexOf(card) > end) : [];
  for (const box of [...inputs("#everything input"), ...boxesOf(covered)]) box.checked = everything;
  showSelection();
}

/** @param {string} url */
export function loadMore(url) {
  if (all(CARD).length >= MOST_CARDS) return location.assign(url);
  enqueue(async () => {
    const last = all("#listed .post").at(-1);
    extend(await load(url), "#listed", true);
    moveTo(last?.nextElementSibling);
  }, true);
}

/**
 * A card that is sure to leave the list does so at once, and the keys go on to the next.
 * @param {HTMLFormElement} form a card's, or the selection's
 * @param {HTMLElement} button
 */
export function decide(form, button) {
  const own = form.closest("article");
  const cards = own ? [own] : selection().cards;
  const unsent = button.closest(".reply") ? undefined : cards.find(hasDraft);
  if (unsent) {
    showDrafts();
    moveTo(unsent);
    return say("Nothing was changed: this post has a reply that you have not sent. Send it, or empty its box.");
  }
  const fields = new FormData(form, button);
  const leaves = button.hasAttribute("data-leaves") && !fields.has("spare");
  if (leaves) {
    movePast(cards);
    cards[0].hidden = true;
    showSelection();
  }
  enqueue(async (early) => {
    const page = await load(button.getAttribute("formaction") ?? form.action, fields);
    if (!leaves) movePast(cards);
    const sections = cards.some((card) => card.closest("#attempts")) ? ["#attempts", "#listed"] : ["#listed"];
    for (const card of cards) {
      forgetDraft(card);
      card.replaceWith(twinOf(card, page) ?? "");
    }
    if (!own) tickAll(false);
    report(page, early);
    if (!own || own.dataset.group) copy(page, "#bounds"); // its height may change, which one post is not worth
    for (const section of sections) extend(page, section);
    if (!current()) moveTo(one(CARD));
    if (one("#arrivals:not([hidden])")) showArrivals();
  }, !leaves);
}

/** @param {HTMLElement} [clicked] without it, whatever is last when its turn comes is undone */
export function undo(clicked) {
  const form = /** @type {HTMLFormElement} */ (one("#undo"));
  const shown = clicked && new FormData(form, clicked);
  enqueue(async (early) => {
    const button = one("button", form);
    const meantForNothing = early && one("#notices > .warn:last-child:not(:has(button))");
    if (!shown && (!button || meantForNothing)) return;
    const page = await load(form.action, shown ?? new FormData(form, button));
    const was = current()?.id;
    report(page, early);
    copy(page, "#bounds", "#queue");
    const { post, group } = one("#notices [data-post]")?.dataset ?? {};
    moveTo(one(`#s-${post}`) ?? one(`.post[data-group="${group}"]`) ?? one(`#${was}`) ?? one(CARD));
    showDrafts();
    showSelection();
    showArrivals();
  }, true);
}
