// Short ways to look things up in a page.

export const CARD = ".post:not([hidden])";

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
export const all = (selector, root = document) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/** @type {(selector: string, root?: ParentNode | null) => HTMLElement | null} */
export const one = (selector, root = document) => root?.querySelector(selector) ?? null;

/** @type {(selector: string, root?: ParentNode) => HTMLInputElement[]} */
export const inputs = (selector, root) => /** @type {HTMLInputElement[]} */ (all(selector, root));

/**
 * Gives parts of this page the content that they have in another.
 * @param {Document} page
 * @param {string[]} parts
 */
export function copy(page, ...parts) {
  for (const part of parts) one(part)?.replaceChildren(...(one(part, page)?.childNodes ?? []));
}

/** @param {string} text */
export function say(text) {
  one("#notices")?.replaceChildren(Object.assign(document.createElement("p"), { className: "notice bad", textContent: text }));
}
