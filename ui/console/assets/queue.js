// Keys, and decisions without a page load. The queue is complete without this
// file: it posts the page's own forms, and merges the page that comes back.

/** A selection of this many cards still fits in one request body. */
const MOST_CARDS = 350;
const CARD = ".post:not([hidden])";

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} root
 */
const all = (selector, root = document) => /** @type {T[]} */ ([...root.querySelectorAll(selector)]);

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode | null} root
 */
const one = (selector, root = document) => /** @type {T | null} */ (root?.querySelector(selector) ?? null);

/** @param {string} selector */
const boxes = (selector) => /** @type {HTMLInputElement[]} */ (all(selector));

/** The card that the keys act on. @type {HTMLElement | null} */
let current = null;

/**
 * What each decision's undo button would send, and its first card. Newest last.
 * @type {{body: URLSearchParams, id: string}[]}
 */
const undoable = [];

/** Requests go one at a time, so that an undo follows the decision that it undoes. */
let requests = Promise.resolve();

/** @param {() => Promise<void>} request */
function enqueue(request) {
  requests = requests.then(request).catch(() => {
    say("Postern did not answer, so this may not have been saved. Try again.");
  });
}

/** @param {string} text */
function say(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
  one("#notices")?.replaceChildren(notice);
}

/** @param {HTMLElement | null | undefined} card */
function moveTo(card, scroll = true) {
  if (!card) return;
  current?.classList.remove("current");
  current = card;
  card.classList.add("current");
  if (scroll) {
    card.focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
  }
}

/** @param {1 | -1} direction */
function step(direction) {
  const cards = all(CARD);
  const next = cards[current ? cards.indexOf(current) + direction : 0];
  if (next || direction < 0) moveTo(next ?? current);
  else loadMore();
}

/**
 * @param {string} url
 * @param {URLSearchParams} [body]
 */
async function load(url, body) {
  const response = await fetch(url, body && { method: "POST", body });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/**
 * Shows what a page that is not a list has to say.
 * @param {Document} page
 */
function refused(page) {
  const reason = one("#notices p, .empty h1 + p", page)?.textContent;
  say(reason ?? (one("input[type=password]", page) ? "You are signed out. Reload the page to sign in." : "That did not work. Try again."));
}

/**
 * @param {Document} page
 * @param {string[]} selectors
 */
function copy(page, ...selectors) {
  for (const selector of selectors) one(selector)?.replaceChildren(...(one(selector, page)?.childNodes ?? []));
}

/**
 * Adds the cards of a list that are not here yet. It never removes or changes one:
 * a key must act on the text that the moderator read, and the server refuses it if
 * that has become stale.
 * @param {Document} page
 * @returns {HTMLElement[]} the added cards
 */
function merge(page) {
  const added = [];
  let reachesEnd = true;
  for (const section of ["#attempts .posts", "#listed .posts"]) {
    const list = /** @type {HTMLElement} */ (one(section));
    const fresh = all(`${section} > .post`, page);
    const twins = fresh.map(({ id, dataset }) => one(dataset.group ? `#${id}, [data-group="${dataset.group}"]` : `#${id}`, list));
    let before = twins.find(Boolean) ?? null;
    for (const [i, card] of fresh.entries()) {
      if (!twins[i]) added.push(list.insertBefore(card, before));
      before = /** @type {HTMLElement | null} */ ((twins[i] ?? card).nextElementSibling);
    }
    if (section === "#attempts .posts" && fresh.length > 0) copy(page, "#attempts-head");
    reachesEnd = !before;
  }
  document.title = page.title;
  copy(page, "#tabs", "#nothing");
  if (reachesEnd) copy(page, "#pager");
  if (!one("#everything :checked")) copy(page, "#everything");
  if (!current?.isConnected || current.hidden) moveTo(one(CARD));
  showSelection();
  return added;
}

function loadMore() {
  enqueue(async () => {
    const link = /** @type {HTMLAnchorElement | null} */ (one("#pager [rel=next]"));
    if (!link) return;
    if (all(CARD).length >= MOST_CARDS) return location.assign(link.href);
    const page = await load(link.href);
    if (one("#queue", page)) moveTo(merge(page)[0]);
    else refused(page);
  });
}

/**
 * Hides the cards at once and moves on; they come back if the server refuses.
 * @param {string} url
 * @param {URLSearchParams} body
 * @param {HTMLElement[]} cards
 */
function decide(url, body, cards) {
  const shown = all(CARD);
  const rest = (/** @type {HTMLElement[]} */ some) => some.filter((card) => !cards.includes(card));
  const at = current ? shown.indexOf(current) : 0;
  for (const card of cards) card.hidden = true;
  const next = rest(shown.slice(at))[0];
  moveTo(next ?? rest(shown).at(-1), next !== current);
  showSelection();
  enqueue(async () => {
    const page = await load(url, body).finally(() => {
      for (const card of cards) card.hidden = false;
    });
    if (!one("#queue", page)) {
      const renewed = one(".single .post", page); // a refused reply, with its draft
      if (renewed) cards[0].replaceWith(renewed);
      moveTo(renewed ?? cards[0]);
      return refused(page);
    }
    for (const card of cards) card.remove();
    remember(page, cards[0]?.id);
    copy(page, "#notices");
    const added = merge(page);
    if (!next) moveTo(added[0]);
  });
}

/** @param {Document} page */
function remember(page, id = "") {
  const button = /** @type {HTMLButtonElement | null} */ (one("#notices [name=batch]", page));
  if (button?.form) undoable.push({ body: fieldsOf(button.form, button), id });
}

function undo() {
  enqueue(async () => {
    const last = undoable.at(-1);
    if (!last) return;
    const page = await load(/** @type {HTMLFormElement} */ (one("#undo")).action, last.body);
    if (!one("#queue", page)) return refused(page);
    undoable.pop();
    copy(page, "#notices");
    for (const card of all(`${CARD}:not(:has(.reply[open]))`)) card.remove(); // any of them may have changed
    merge(page);
    moveTo(document.getElementById(last.id));
  });
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} button
 */
function fieldsOf(form, button) {
  return new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
}

/** @param {SubmitEvent} event */
function onSubmit(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const button = /** @type {HTMLButtonElement | null} */ (event.submitter);
  if (!button || !form.matches("#undo, #queue form")) return;
  event.preventDefault();
  if (form.id === "undo") return undo();
  const body = fieldsOf(form, button);
  const card = /** @type {HTMLElement | null} */ (form.closest(".post"));
  if (card) return decide(button.getAttribute("formaction") ?? form.action, body, [card]);
  const cards = all(one("#everything :checked") ? `#listed ${CARD}, ${CARD}:has(> :checked)` : `${CARD}:has(> :checked)`);
  select("#queue [type=checkbox]", false);
  decide(form.action, body, cards);
}

/**
 * @param {string} selector
 * @param {boolean} checked
 */
function select(selector, checked) {
  for (const box of boxes(selector)) box.checked = checked;
  showSelection();
}

function showSelection() {
  const count = all(`${CARD} > :checked`).length;
  const [shown] = boxes("#shown");
  shown.checked = count > 0 && !one(`#listed ${CARD} > [type=checkbox]:not(:checked)`);
  shown.indeterminate = count > 0 && !shown.checked;
  one("#chosen")?.replaceChildren(count > 0 ? `${count} selected` : "Select shown");
}

/**
 * Presses a control of the current card. If the card has been scrolled out of
 * sight, it is only brought back.
 * @param {string} selector
 */
function press(selector) {
  if (!current || current.hidden) return;
  const { top, bottom } = current.getBoundingClientRect();
  if (bottom < 0 || top > innerHeight) moveTo(current);
  else one(selector, current)?.click();
}

/** @param {string[]} verdicts whichever of them is on offer */
function give(...verdicts) {
  const button = `[name=verdict]:is(${verdicts.map((verdict) => `[value=${verdict}]`).join()})`;
  if (!one(`.selection :checked, ${CARD} > :checked`)) press(button);
  else if (one(`.selection ${button}`)?.checkVisibility()) one(`.selection ${button}`)?.click();
}

/** @typedef {Record<string, () => void>} Keys */

/** @type {Keys} */
const cardKeys = {
  a: () => give("approve"),
  r: () => give("reject", "withdraw"),
  f: () => give("flag"),
  c: () => {
    press(".reply:not([open]) summary");
    one("textarea", current)?.focus();
  },
};

/** @type {Keys} */
const evidenceKeys = { ...cardKeys, Escape: () => one("#list")?.click() };

/** @type {Keys} */
const queueKeys = {
  ...cardKeys,
  j: () => step(1),
  k: () => step(-1),
  u: undo,
  z: undo,
  x: () => press(":scope > [type=checkbox]"),
  X: () => one("#shown")?.click(),
  e: () => press("[data-key=e]"),
  g: () => press("[data-key=g]"),
  "/": () => one("[type=search]")?.focus(),
  "?": () => one("#help")?.togglePopover(),
  Escape: () => select("#queue [type=checkbox]", false),
};

/**
 * @param {KeyboardEvent} event
 * @param {Keys} keys
 */
function onKey(event, keys) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.isComposing) return;
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    const reply = target.closest(".reply");
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) one("button", reply)?.click();
    if (event.key === "Escape") {
      reply?.removeAttribute("open");
      moveTo(current);
    }
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
  if (one("#help:popover-open") && event.key !== "?") return;
  event.preventDefault();
  // A key that is held down may move, but must not decide what nobody has read.
  if (!event.repeat || "jk".includes(event.key)) keys[event.key]();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const card = /** @type {HTMLElement | null} */ (target.closest(CARD));
  if (target.matches("#pager [rel=next]") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    loadMore();
  } else if (event.detail > 1 && target.matches("[name=verdict]")) {
    event.preventDefault(); // the second half of a double click lands on the next card
  } else if (card) {
    moveTo(card, false);
  }
}

function startQueue() {
  one("#shown")?.removeAttribute("name"); // here it ticks the cards instead of standing for them
  one(".keys")?.removeAttribute("hidden");
  moveTo(one(".post:target") ?? one(CARD), false);
  remember(document);
  showSelection();
  document.addEventListener("submit", onSubmit);
  document.addEventListener("keydown", (event) => onKey(event, queueKeys));
  document.addEventListener("click", onClick);
  one("#queue")?.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement && target.id === "shown") {
      select(target.checked ? `#listed ${CARD} > [type=checkbox]` : "#queue [type=checkbox]", target.checked);
    }
    showSelection();
  });
}

if (one("#queue")) {
  startQueue();
} else if (one(".single")) {
  current = one(CARD);
  document.addEventListener("keydown", (event) => onKey(event, evidenceKeys));
}

// On a narrow screen the current tab may start out of sight.
const tab = one("#tabs [aria-current]");
tab?.parentElement?.scrollTo({ left: tab.offsetLeft - 100 });
