// What is ticked. The bar counts that, and the form sends that.

import { all, CARD, inputs, one } from "./dom.js";

/** @type {(cards: HTMLElement[]) => HTMLInputElement[]} */
export const boxesOf = (cards) => cards.flatMap((card) => inputs(":scope > input", card));

/** @type {(elements: HTMLElement[]) => number} how many posts they stand for */
const sizeOf = (elements) => elements.reduce((sum, element) => sum + Number(element.dataset.size), 0);

export function selection() {
  const list = inputs("#everything :checked");
  const cards = all(`${CARD}:has(> :checked)`);
  const listed = list.length > 0 ? all("#listed .post") : [];
  const outliers = cards.flatMap((card) => inputs("[name=spare]:checked", card));
  return {
    cards,
    count: sizeOf(list) - sizeOf(listed) + sizeOf(cards) - outliers.length,
    kept: outliers.length,
    pick: [...boxesOf(cards), ...list],
    spare: [...boxesOf(listed.filter((card) => !cards.includes(card))), ...outliers],
  };
}

export function showSelection() {
  const { cards, count } = selection();
  for (const shown of inputs("#shown")) {
    shown.checked = cards.length > 0 && !one(`#listed ${CARD} > input:not(:checked)`);
    shown.indeterminate = cards.length > 0 && !shown.checked;
  }
  const more = one("#everything :checked")?.dataset.more ?? "";
  one("#chosen")?.replaceChildren(count > 0 ? `${count.toLocaleString("en")}${more} selected` : "Select shown");
  one("#selection [value=approve]")?.replaceChildren(count > cards.length ? `Approve the ${cards.length} shown` : "Approve");
}

/** @param {boolean} checked */
export function tickAll(checked) {
  for (const box of inputs(checked ? `#listed ${CARD} > input` : ".post > input, #everything input")) box.checked = checked;
  showSelection();
}

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.matches("#shown, #everything input")) tickAll(target.checked);
  else showSelection();
});

// Back restores the ticks after the scripts have run.
addEventListener("pageshow", () => setTimeout(showSelection));

// This also holds for a button that loads a page, such as Erase.
document.addEventListener("formdata", (event) => {
  const { target, formData } = /** @type {FormDataEvent} */ (event);
  if (target !== one("#selection")) return;
  const { pick, spare, count, kept } = selection();
  formData.set("counted", String(count + kept));
  formData.delete("pick");
  for (const box of pick) formData.append("pick", box.value);
  for (const box of spare) formData.append("spare", box.value);
});
