import { byId, h } from '../core/dom.js';
import { icon } from './icon.js';

/** A passing message, which screen readers announce. @param {string} text */
export function toast(text, isBad = false) {
  const element = h('div', isBad ? 'toast bad' : 'toast', icon(isBad ? 'alert' : 'check'), text);
  byId('toasts').replaceChildren(element);
  setTimeout(() => element.remove(), isBad ? 10_000 : 3500);
}
