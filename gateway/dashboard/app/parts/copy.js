import { h } from '../core/dom.js';
import { readableUrl } from '../core/format.js';
import { button, iconButton } from './button.js';
import { toast } from './toast.js';

/** Pages over plain HTTP have no navigator.clipboard. @param {string} text */
function copyBySelection(text) {
  const focused = document.activeElement;
  const holder = h('textarea', 'visually-hidden', text);
  (document.querySelector('dialog[open]') ?? document.body).append(holder);
  holder.select();
  const isCopied = document.execCommand('copy');
  holder.remove();
  if (focused instanceof HTMLElement) focused.focus();
  if (!isCopied) throw new Error('The browser would not copy. Select the text and copy it by hand');
}

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    copyBySelection(text);
  }
  toast('Copied');
}

/** @param {string} text @param {string} [look] */
export const copyButton = (text, look) => button('Copy', () => copy(text), { look, symbol: 'copy' });

/** @param {string} text @param {string} what For the button's name. */
export const copyIcon = (text, what) => iconButton('copy', `Copy ${what}`, () => copy(text));

/** Text that is to be taken exactly. @param {string} text @param {string} what */
export const copyable = (text, what) => h('span', 'copyable', h('code', {}, text), copyIcon(text, what));

/** Shows the alias as it was typed, and copies the valid URL. @param {string} url */
export const copyableShortUrl = (url) => h('span', 'copyable',
  h('code', {}, readableUrl(url)), copyIcon(url, 'the short link'));
