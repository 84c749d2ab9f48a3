import { h } from '../core/dom.js';
import { icon } from './icon.js';

/**
 * What stands in for a list or a page that has nothing to show.
 * @param {import('./icon.js').IconName} symbol
 * @param {string} title @param {Child} text @param {Child} [action]
 */
export const emptyState = (symbol, title, text, action) => h('div', 'empty',
  h('span', 'empty-mark', icon(symbol)), h('strong', {}, title), h('p', 'muted', text), action);
