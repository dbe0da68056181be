// The second half of a double click or tap presses nothing: by then another card, decision or
// page may be under the pointer, and nobody has read it.

const SAME_SPOT_PX = 24;
const TOO_SOON_MS = 700;

document.addEventListener("click", (event) => {
  const byPointer = event.detail > 0;
  if (!byPointer || !(event.target instanceof Element) || !event.target.closest("button:not([popovertarget])")) return;
  const [x, y, time] = JSON.parse(sessionStorage.getItem("last press") ?? "[0, 0, 0]");
  const repeats = Math.hypot(event.clientX - x, event.clientY - y) < SAME_SPOT_PX && Math.abs(Date.now() - time) < TOO_SOON_MS;
  if (repeats || event.detail > 1) event.preventDefault();
  else sessionStorage.setItem("last press", JSON.stringify([event.clientX, event.clientY, Date.now()]));
});
