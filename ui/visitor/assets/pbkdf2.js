// PBKDF2 with HMAC-SHA-256 (RFC 8018, RFC 2104, FIPS 180-4), for pages outside a
// secure context, which have no WebCrypto. It guards no secret.

/** @type {number[]} */
const primes = [];
for (let n = 2; primes.length < 64; n++) {
  if (primes.every((prime) => n % prime)) primes.push(n);
}

// SHA-256's constants are the first 32 bits after the point in the roots of primes.
const initialState = Int32Array.from(primes.slice(0, 8), (prime) => (Math.sqrt(prime) % 1) * 2 ** 32);
const roundConstants = Int32Array.from(primes, (prime) => (Math.cbrt(prime) % 1) * 2 ** 32);

// The block to hash is in the first 16 words. compress works out the others.
const words = new Int32Array(64);

/**
 * @param {number} word
 * @param {number} bits
 */
const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));

/**
 * Hashes the block in words on from a state, and writes the next state to the first 8 words of out.
 * @param {Int32Array} state
 * @param {Int32Array} out
 */
function compress(state, out) {
  for (let i = 16; i < 64; i++) {
    const x = words[i - 15], y = words[i - 2];
    words[i] = words[i - 16] + (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + words[i - 7] + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
  }
  let a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
  for (let i = 0; i < 64; i++) {
    const first = (h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + roundConstants[i] + words[i]) | 0;
    const second = ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
    h = g; g = f; f = e; e = (d + first) | 0;
    d = c; c = b; b = a; a = (first + second) | 0;
  }
  out[0] = state[0] + a; out[1] = state[1] + b; out[2] = state[2] + c; out[3] = state[3] + d;
  out[4] = state[4] + e; out[5] = state[5] + f; out[6] = state[6] + g; out[7] = state[7] + h;
}

/**
 * Makes the block out of bytes, followed by zeros.
 * @param {Iterable<number>} bytes
 */
function setBlock(bytes) {
  words.fill(0);
  [...bytes].forEach((byte, i) => (words[i >> 2] |= byte << (24 - 8 * (i & 3))));
}

/**
 * Returns the state after HMAC's first block, which all iterations share.
 * @param {Uint8Array} password
 * @param {number} pad
 */
function keyedState(password, pad) {
  setBlock(password);
  for (let i = 0; i < 16; i++) words[i] ^= pad;
  const state = new Int32Array(8);
  compress(initialState, state);
  return state;
}

/**
 * Returns a key of 32 bytes.
 * @param {Uint8Array} password of at most 64 bytes
 * @param {Uint8Array} salt of at most 51 bytes, so that each message fits one block
 * @param {number} iterations
 */
export function pbkdf2(password, salt, iterations) {
  const inner = keyedState(password, 0x36363636), outer = keyedState(password, 0x5c5c5c5c);

  // A message ends with a set bit, and its block with the length in bits, counting the key's block.
  setBlock([...salt, 0, 0, 0, 1, 0x80]);
  words[15] = (64 + salt.length + 4) * 8;
  compress(inner, words);

  // Every later message is the hash before it, so the padding stays.
  words.fill(0, 8);
  words[8] = 1 << 31;
  words[15] = (64 + 32) * 8;
  compress(outer, words);
  const key = words.slice(0, 8);
  for (let n = 1; n < iterations; n++) {
    compress(inner, words);
    compress(outer, words);
    for (let i = 0; i < 8; i++) key[i] ^= words[i];
  }
  return Uint8Array.from({ length: 32 }, (_, i) => key[i >> 2] >>> (24 - 8 * (i & 3)));
}
