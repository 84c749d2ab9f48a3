import { h } from '../core/dom.js';

/**
 * A table whose rows become cards on a narrow screen.
 * @template Item
 * @param {Item[]} items
 * @param {[heading: string, cell: (item: Item) => Child, look?: 'number' | 'actions'][]} columns
 */
export const table = (items, columns) => h('table', 'table',
  h('thead', {}, h('tr', {}, columns.map(([heading, , look]) => h('th', { scope: 'col', class: look },
    h('span', look === 'actions' ? 'visually-hidden' : '', heading))))),
  h('tbody', {}, items.map((item) => h('tr', {}, columns.map(([heading, cell, look]) => (
    h('td', { class: look, 'data-label': heading }, h('div', {}, cell(item)))))))));

/** A cell's text, with a lesser line under it. @param {Child} first @param {Child} second */
export const twoLines = (first, second) => [
  h('div', 'strong', first), h('div', 'muted small', second)];
