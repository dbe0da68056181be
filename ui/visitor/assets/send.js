// Sends a post, with a proof of work if the server asks for one.
import { byId, load } from "./page.js";

// A proof can be refused: it expired, the visitor changed networks, or the work has risen.
const maxChallenges = 3;

// Only an accepted post spends a proof, so it is kept for the try after a refusal.
let proof = "";

/**
 * @param {string} url
 * @param {URLSearchParams} fields
 * @param {HTMLElement?} [unsolved] a challenge that the server has already set for these fields
 * @returns {Promise<import("./page.js").Answer>}
 */
export async function sendPost(url, fields, unsolved) {
  const attempt = () => load(url, proof ? new URLSearchParams([...fields, ["altcha", proof]]) : fields);
  const status = byId("working");
  let answer = unsolved ? { challenge: unsolved } : await attempt();
  for (let solved = 0; answer.challenge; solved++) {
    const { challenge } = answer;
    /** @param {string} name */
    const sentence = (name) => /** @type {HTMLElement} */ (challenge.querySelector("." + name));
    proof = "";
    if (solved === maxChallenges) {
      answer = { reason: sentence("refused") };
      break;
    }
    status.textContent ||= sentence("working").textContent; // once, however many challenges it takes
    proof = await solveChallenge(challenge, status).catch(() => "");
    answer = proof ? await attempt() : { reason: sentence("failed") };
  }
  status.textContent = "";
  if (answer.receipt) proof = "";
  return answer;
}

/**
 * Loads the code that only a flood needs, and runs it.
 * @param {HTMLElement} challenge
 * @param {HTMLElement} status
 */
async function solveChallenge(challenge, status) {
  // A browser remembers a failed import by its address, so each has its own fragment.
  /** @type {typeof import("./proof.js")} */
  const { prove } = await import(`${challenge.dataset.script}#${Date.now()}`);
  return prove(challenge, status);
}
