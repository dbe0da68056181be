// The queue's requests go one at a time, and one that fails takes those behind it along.

import { current, moveTo } from "./cursor.js";
import { all, copy, one, say } from "./dom.js";
import { showSelection } from "./selection.js";

/** A key that comes so soon after the cursor has jumped back, or after one that was not taken, was meant for something else. */
const REACTION_MS = 400;

let requests = Promise.resolve();
let unanswered = 0;

/** Whether the list is deaf to every key, even to a further undo. */
export let held = false;

class Refusal extends Error {}

/**
 * @param {(early: boolean) => Promise<void>} request is told whether it was made before the last answer showed
 * @param {boolean} freeze makes the list deaf until the answer has come, since that may move any card
 */
export function enqueue(request, freeze) {
  const early = unanswered++ > 0;
  if (freeze) one("#queue")?.setAttribute("inert", "");
  requests = requests.then(() => request(early));
  requests.then(() => --unanswered || thaw(), (error) => --unanswered || recover(error));
}

/** Keeps the list deaf until its user has had time to see that it is. */
export function hold() {
  const pause = new Promise((resolve) => setTimeout(resolve, REACTION_MS));
  held = true;
  enqueue(() => pause, true);
}

function thaw() {
  held = false;
  one("#queue")?.removeAttribute("inert");
  if (document.activeElement === document.body) current()?.focus({ preventScroll: true });
}

/**
 * Brings back the cards whose decisions failed, with the cursor on the first.
 * @param {unknown} error
 */
function recover(error) {
  const failed = all(".post[hidden]");
  for (const card of failed) card.hidden = false;
  moveTo(failed[0]);
  showSelection();
  const reason = error instanceof Refusal ? error.message : "Postern did not answer, so this may not have been saved. Try again.";
  say(failed.length > 1 ? `${reason} ${failed.length} posts are back in the list.` : reason);
  requests = Promise.resolve();
  if (failed.length > 0) return hold();
  thaw();
  one(".reply[open] textarea", current())?.focus(); // what is typed next is not meant as keys
}

/**
 * Returns the list that a request leads to, and fails if it leads anywhere else.
 * @param {string} url
 * @param {FormData} [form]
 */
export async function load(url, form) {
  const body = form && new URLSearchParams([...form].map(([name, value]) => [name, String(value)]));
  const response = await fetch(url, { method: body ? "POST" : "GET", body, signal: AbortSignal.timeout(60_000) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (one("#queue", page)) return page;
  if (one("input[type=password]", page)) throw new Refusal("You are signed out. Reload the page to sign in; an unsent reply is kept.");
  const renewed = one(".single .post", page); // a refused reply, on its post as that is now
  if (renewed) one(`#${renewed.id}`)?.replaceWith(renewed);
  one(".reply", renewed)?.setAttribute("open", "");
  moveTo(renewed);
  throw new Refusal(one("#notices p, .empty h1 + p", page)?.textContent ?? `Postern answered with error ${response.status}. Try again.`);
}

/**
 * Takes over what a page says of the last request. Warnings that nobody had time to read stay.
 * @param {Document} page
 * @param {boolean} early
 */
export function report(page, early) {
  const unread = early ? all("#notices .warn").slice(-2) : [];
  copy(page, "#notices", "#undo", "#tabs", "#nav");
  one("#notices")?.prepend(...unread);
  document.title = page.title;
}
