// Runs the solver in a worker, and shows its progress. Loaded only when the server sets a challenge.

const shortWork = 1500; // milliseconds that need no progress bar

/**
 * Returns the value of the field "altcha". Fails if the worker cannot load or run, or finds nothing.
 * @param {HTMLElement} element the page's #challenge
 * @param {HTMLElement} status says what is going on, and so names the progress bar
 */
export async function prove(element, status) {
  const { json = "", solver = "" } = element.dataset;
  /** @type {{parameters: import("./solver.js").Puzzle}} */
  const challenge = JSON.parse(json);
  const worker = new Worker(solver, { type: "module" });

  const bar = document.createElement("progress");
  bar.max = challenge.parameters.data.maxCounter;
  bar.setAttribute("aria-labelledby", status.id);
  const timer = setTimeout(() => status.after(bar), shortWork);
  try {
    const solution = await new Promise((resolve, reject) => {
      worker.onerror = reject;
      worker.onmessage = (/** @type {MessageEvent<import("./solver.js").Report>} */ { data }) => {
        if ("tried" in data) bar.value = data.tried;
        else if (data.solution) resolve(data.solution);
        else reject(new Error("the challenge was not solved"));
      };
      worker.postMessage(challenge.parameters);
    });
    return btoa(JSON.stringify({ challenge, solution }));
  } finally {
    worker.terminate();
    clearTimeout(timer);
    bar.remove();
  }
}
