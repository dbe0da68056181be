// The second half of a double click presses nothing: by then another card, decision or page may be under the pointer.

document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest("button")) event.preventDefault();
});
