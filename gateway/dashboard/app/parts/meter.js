import { h } from '../core/dom.js';

/** @param {string} label @param {number} value @param {number} max @param {string} [tone] */
export const meter = (label, value, max, tone = '') => h('progress', {
  class: tone, 'aria-label': label, value: Math.min(value, max), max: max || 1 });
