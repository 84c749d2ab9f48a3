/** In hexadecimal. crypto.randomUUID is missing from pages over plain HTTP. @param {number} bytes */
export const randomId = (bytes) => Array.from(crypto.getRandomValues(new Uint8Array(bytes)),
  (byte) => byte.toString(16).padStart(2, '0')).join('');
