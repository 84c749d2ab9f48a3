// A list of the API's, with a button for its next page. The address holds how many pages are shown.
import { fill, h } from '../core/dom.js';
import { filtersInAddress, here, remember } from '../core/location.js';
import { applyScroll, readScroll } from '../core/places.js';
import { button } from './button.js';
import { remote } from './remote.js';

/** The most pages that an address makes a list load. "Show more" goes on from there. */
const PAGES_RESTORED_MAX = 20;
/** How long after its rows have changed a list ignores a click that was aimed before. */
const AIM_MS = 600;
/** A list's rows are cards, the items of a list, or the rows of a table. */
const ROWS = ':scope > section, :scope > :is(ul, ol) > li, :scope > * > table > tbody > tr';

function pagesInAddress() {
  const pages = Math.floor(Number(here().query.get('pages')));
  return pages > 1 ? Math.min(pages, PAGES_RESTORED_MAX) : 1;
}

/** Leaves a row where it is, struck out and out of use. @param {HTMLElement} row @param {string} label */
function markGone(row, label) {
  const hadFocus = row.contains(document.activeElement);
  row.dataset.gone = label;
  for (const part of row.children) part.toggleAttribute('inert', true);
  if (!hadFocus) return;
  const rows = [...row.parentElement?.children ?? []];
  const at = rows.indexOf(row);
  const next = [...rows.slice(at), ...rows.slice(0, at).reverse()]
    .find((each) => !each.hasAttribute('data-gone'))?.querySelector('a[href], button');
  (next instanceof HTMLElement ? next : row.closest('main'))?.focus({ preventScroll: true });
}

/** @param {HTMLElement} element @returns {() => void} To call when its rows may have moved. */
function guardAim(element) {
  let changedAt = -Infinity;
  let hasMoved = true;
  element.addEventListener('pointermove', () => { hasMoved = true; });
  element.addEventListener('click', (event) => {
    // A click by keyboard has a detail of 0.
    if (hasMoved || event.detail === 0 || performance.now() - changedAt > AIM_MS) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
  return () => {
    changedAt = performance.now();
    hasMoved = false;
  };
}

/**
 * @template Item
 * @typedef {{items: Item[], pages: number, cursor: string | null, filters: string}} Loaded
 */

/**
 * Lays a list that was loaded again over the one that is shown, so that every row stays.
 * @template Item
 * @param {Loaded<Item>} shown @param {Loaded<Item>} fresh @param {(item: Item) => string} key
 * @returns {{merged: Loaded<Item>, missing: Item[]}} `missing` are the rows that the API no longer lists.
 */
function merge(shown, fresh, key) {
  const freshKeys = new Set(fresh.items.map(key));
  const lastShared = shown.items.findLast((item) => freshKeys.has(key(item)));
  if (!lastShared) return { merged: fresh, missing: [] };
  // New rows push the last ones on to the next page, which says nothing about those.
  const isCutShort = fresh.cursor && key(lastShared) === [...freshKeys].at(-1);
  const end = isCutShort ? shown.items.indexOf(lastShared) + 1 : shown.items.length;
  const items = [...fresh.items];
  /** @type {Item[]} */
  const missing = [];
  let at = items.findIndex((item) => shown.items.some((each) => key(each) === key(item)));
  for (const item of shown.items.slice(0, end)) {
    if (freshKeys.has(key(item))) {
      at = items.findIndex((each) => key(each) === key(item)) + 1;
    } else {
      items.splice(at++, 0, item);
      missing.push(item);
    }
  }
  const rest = shown.items.slice(end);
  return { missing, merged: rest.length ? { ...shown, items: [...items, ...rest] } : { ...fresh, items } };
}

/**
 * `reload` loads as many pages as are shown, or the first alone once the address has other filters.
 * With a `key`, a row that is no longer listed keeps its place, marked with `goneLabel`.
 * `markRemoved` does that for one row, without a request.
 * @template {{next_cursor: string | null}} Page
 * @template Item
 * @param {{load: (cursor: string | null) => Promise<Page>, items: (page: Page) => Item[],
 *   render: (items: Item[]) => Child, empty: () => Child, key?: (item: Item) => string,
 *   goneLabel?: string}} list `render` makes one row for each item.
 */
export function paged({ load, items, render, empty, key, goneLabel = 'No longer listed' }) {
  const element = h('div', 'stack');
  const onRowsMoved = guardAim(element);
  const { path } = here();
  /** @type {Loaded<Item>} */
  let shown = { items: [], pages: pagesInAddress(), cursor: null, filters: filtersInAddress() };
  /** Labels by key. @type {Map<string, string>} */
  const removed = new Map();
  /** @type {Set<Item>} */
  let missing = new Set();
  let latest = 0;

  /** @param {Item} item */
  const labelOf = (item) => key && (removed.get(key(item)) ?? (missing.has(item) && goneLabel));

  function markRows() {
    const rows = [...element.querySelectorAll(ROWS)].filter((row) => row instanceof HTMLElement);
    if (!key || rows.length !== shown.items.length) return;
    shown.items.forEach((item, at) => {
      const label = labelOf(item);
      rows[at].dataset.row = key(item);
      if (label) markGone(rows[at], label);
    });
  }

  /** @param {Loaded<Item>} loaded */
  function show(loaded) {
    // With the top of the list in view, a new row is to be seen there.
    const scroll = loaded.filters === shown.filters && element.getBoundingClientRect().top < 0 && readScroll();
    const hadRows = shown.items.length > 0;
    shown = loaded;
    const hasRows = shown.items.some((item) => shown.cursor || !labelOf(item));
    // A long search can answer with nothing yet, and a cursor to go on from.
    fill(element, hasRows ? render(shown.items) : !shown.cursor && empty(),
      shown.cursor && h('div', 'more', button(hasRows ? 'Show more' : 'Nothing yet: look further', more)));
    markRows();
    if (scroll) applyScroll(scroll);
    if (hadRows) onRowsMoved();
    // An answer can come after its page was left.
    if (list.isConnected && here().path === path && filtersInAddress() === shown.filters) {
      remember({ pages: shown.pages > 1 && shown.pages });
    }
    return element;
  }

  /** @param {Loaded<Item>} loaded @returns {Promise<Loaded<Item>>} */
  async function withNextPage(loaded) {
    const page = await load(loaded.cursor);
    return { ...loaded, items: [...loaded.items, ...items(page)], pages: loaded.pages + 1, cursor: page.next_cursor };
  }

  async function more() {
    const before = shown;
    const longer = await withNextPage(before);
    if (shown === before) show(longer);
  }

  async function loadShownPages() {
    const turn = ++latest;
    const filters = filtersInAddress();
    const wanted = filters === shown.filters ? shown.pages : 1;
    let loaded = await withNextPage({ items: [], pages: 0, cursor: null, filters });
    while (loaded.cursor && loaded.pages < wanted && turn === latest) loaded = await withNextPage(loaded);
    return loaded;
  }

  const list = remote(loadShownPages, (fresh) => {
    const result = key && fresh.filters === shown.filters ? merge(shown, fresh, key) : { merged: fresh, missing: [] };
    missing = new Set(result.missing);
    return show(result.merged);
  });

  /** @param {Item} item @param {string} label */
  function markRemoved(item, label) {
    if (key) removed.set(key(item), label);
    if (shown.items.every(labelOf)) show(shown);
    else markRows();
  }
  return Object.assign(list, { markRemoved });
}
