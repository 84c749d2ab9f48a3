import { h } from '../core/dom.js';

const KEPT_MS = 60_000;

/** Hands a whole file to the browser as a download. @param {string} name @param {Blob} content */
export function saveFile(name, content) {
  const href = URL.createObjectURL(content);
  h('a', { href, download: name }).click();
  // The browser reads it after the click, and does not say when.
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
