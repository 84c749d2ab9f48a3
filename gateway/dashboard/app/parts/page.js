// The headings that give a page its outline.
import { h } from '../core/dom.js';
import { wayBack } from '../core/places.js';
import { icon } from './icon.js';

/** @param {string} title @param {Child} [about] @param {Child[]} actions */
export const pageHead = (title, about, ...actions) => h('div', 'page-head',
  h('div', 'grow', h('h1', {}, title), about && h('p', 'muted', about)),
  actions.some(Boolean) && h('div', 'row', actions));

/** @param {string} href @param {string} label */
export const backLink = (href, label) => h('a', { class: 'back', ...wayBack(href) }, icon('back'), label);

/** @param {string} title @param {Child} aside Shown opposite the title. @param {Child[]} content */
export const card = (title, aside, ...content) => h('section', 'card stack',
  h('div', 'card-head', h('h2', {}, title), aside && h('div', 'muted small', aside)), content);

/** @param {[label: string, value: Child][]} pairs Those without a value are left out. */
export const facts = (pairs) => h('dl', 'facts', pairs.map(([label, value]) => (
  Boolean(value) && h('div', {}, h('dt', {}, label), h('dd', {}, value)))));

/** @param {[label: string, value: string, note?: Child][]} figures */
export const tiles = (figures) => h('dl', 'tiles', figures.map(([label, value, note]) => (
  h('div', 'card', h('dt', {}, label), h('dd', 'figure', value), note && h('dd', 'muted small', note)))));
