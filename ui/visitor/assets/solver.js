// The worker that solves an ALTCHA v2 challenge: it looks for the counter whose
// PBKDF2/SHA-256 key starts with the challenge's prefix.
import { pbkdf2 } from "./pbkdf2.js";

/**
 * @typedef {{nonce: string, salt: string, cost: number, keyPrefix: string, data: {maxCounter: number}}} Puzzle a challenge's parameters
 * @typedef {{counter: number, derivedKey: string}} Solution
 * @typedef {{tried: number} | {solution: Solution?}} Report progress, or the end of the work
 */

const triesPerReport = 256;

/** @param {Report} message */
const report = (message) => postMessage(message);

/** @param {string} hex */
const fromHex = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));

/** @param {Uint8Array} bytes */
const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/**
 * @param {Uint8Array<ArrayBuffer>} password
 * @param {Uint8Array<ArrayBuffer>} salt
 * @param {number} iterations
 */
async function webCryptoPBKDF2(password, salt, iterations) {
  const key = await crypto.subtle.importKey("raw", password, "PBKDF2", false, ["deriveBits"]);
  return new Uint8Array(await crypto.subtle.deriveBits({ name: "PBKDF2", hash: "SHA-256", salt, iterations }, key, 256));
}

/**
 * @param {Puzzle} puzzle
 * @returns {Promise<Solution?>}
 */
async function solve({ nonce, salt, cost, keyPrefix, data }) {
  const derive = crypto.subtle ? webCryptoPBKDF2 : pbkdf2;
  const saltBytes = fromHex(salt), prefix = fromHex(keyPrefix);
  const password = fromHex(nonce + "00000000"); // the counter goes in the last four bytes
  const view = new DataView(password.buffer);
  for (let counter = 0; counter < data.maxCounter; counter++) {
    if (counter % triesPerReport === 0) report({ tried: counter });
    view.setUint32(password.length - 4, counter);
    const key = await derive(password, saltBytes, cost);
    if (prefix.every((byte, i) => byte === key[i])) return { counter, derivedKey: toHex(key) };
  }
  return null;
}

// A rejected promise raises no error on the Worker, so the page would wait for ever.
addEventListener("message", async ({ data }) => report({ solution: await solve(data).catch(() => null) }));
