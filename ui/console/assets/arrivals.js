// An open list says when new posts have come, and takes none in above those that are being read.

import { inputs, one } from "./dom.js";

export async function showArrivals() {
  const link = one("#arrivals");
  if (!link || document.hidden) return;
  /** @type {{ids: string[], more: boolean} | null} */
  const answer = await fetch(`${link.dataset.ask}&since=${inputs("[name=since]")[0].value}`)
    .then((response) => response.json())
    .catch(() => null); // the next round asks again
  if (!answer) return;
  const count = answer.ids.filter((id) => !one(`#s-${id}`)).length;
  link.hidden = count === 0;
  link.textContent = `${count}${answer.more ? "+" : ""} new ${count === 1 ? "post" : "posts"}`;
}

document.addEventListener("visibilitychange", showArrivals);
setInterval(showArrivals, 10_000);
