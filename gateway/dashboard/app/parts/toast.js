import { byId, h } from '../core/dom.js';
import { icon } from './icon.js';

const READING_MS_A_LETTER = 80;

/** A passing message, which screen readers announce. @param {string} text */
export function toast(text, isBad = false) {
  const element = h('div', isBad ? 'toast bad' : 'toast', icon(isBad ? 'alert' : 'check'), text);
  byId('toasts').replaceChildren(element);
  setTimeout(() => element.remove(), Math.max(isBad ? 10_000 : 3500, text.length * READING_MS_A_LETTER));
  return element;
}
