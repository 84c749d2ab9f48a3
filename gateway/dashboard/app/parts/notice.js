import { h } from '../core/dom.js';
import { icon } from './icon.js';

/** @param {'info' | 'good' | 'warn' | 'bad'} tone @param {Child} text @param {Child} [action] */
export function notice(tone, text, action) {
  const symbol = /** @type {const} */ ({ info: 'info', good: 'check', warn: 'alert', bad: 'alert' });
  return h('div', `notice ${tone}`, icon(symbol[tone]), h('div', 'grow', text), action);
}

/** @param {'' | 'good' | 'warn' | 'bad'} tone @param {Child[]} text */
export const badge = (tone, ...text) => h('span', `badge ${tone}`, text);
