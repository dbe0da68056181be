// Reads Postern's pages: the open one, and those that the form asks for.

/**
 * @param {string} id
 * @returns {any}
 */
export const byId = (id) => document.getElementById(id);

/**
 * The parts of a page that the form takes. No response means that Postern was not reached.
 * @typedef {object} Answer
 * @property {Response?} [response]
 * @property {HTMLElement?} [receipt]
 * @property {HTMLElement?} [reason] for a refusal
 * @property {HTMLElement?} [challenge] to solve before posting again
 */

/**
 * Asks for the page that a plain form would get.
 * @param {string} url
 * @param {URLSearchParams} [body]
 * @returns {Promise<Answer>}
 */
export async function load(url, body) {
  const response = await fetch(url, { method: body ? "POST" : "GET", body, headers: { Accept: "text/html" } }).catch(() => null);
  const html = await response?.text().catch(() => "");
  const answer = new DOMParser().parseFromString(html ?? "", "text/html");
  return {
    response,
    receipt: /** @type {HTMLElement?} */ (answer.querySelector(".receipt")),
    reason: answer.getElementById("problem"),
    challenge: answer.getElementById("challenge"),
  };
}
