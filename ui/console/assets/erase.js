// The preview of an erasure works without this script. It adds a box for each whole section, and a count.

import { inputs, one } from "./dom.js";

/** @type {(part?: ParentNode | null) => HTMLInputElement[]} */
const postsIn = (part) => inputs("#erasure [name=post]", part ?? document);

/** @type {(box: Element) => HTMLInputElement[]} the posts that a box for several stands for */
const postsUnder = (box) => postsIn(box.closest("section"));

/** @type {(boxes: HTMLInputElement[]) => number} */
const ticked = (boxes) => boxes.filter((box) => box.checked).length;

function show() {
  for (const box of inputs("#erasure .all")) {
    const posts = postsUnder(box);
    (box.closest("label") ?? box).hidden = false;
    box.checked = ticked(posts) === posts.length;
    box.indeterminate = ticked(posts) > 0 && !box.checked;
  }
  const posts = postsIn();
  one("#ticked")?.replaceChildren(posts.length > 0 ? `${ticked(posts).toLocaleString("en")} of ${posts.length.toLocaleString("en")} ticked` : "");
}

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.matches(".all")) {
    for (const box of postsUnder(target)) box.checked = target.checked;
  }
  show();
});
addEventListener("pageshow", show); // Back restores the ticks after the script has run
show();
