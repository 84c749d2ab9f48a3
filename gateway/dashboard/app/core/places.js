// Where the person was on each page: its address and how far it was scrolled. Back, Forward, a reload
// and a page's own way back all lead to the same place.
import { addressEvents, here } from './location.js';
import { store, stored } from './storage.js';

/**
 * @typedef {{y: number, rows: [key: string, top: number][]}} Scroll The rows that were in view come
 *   first, because others may have been added above them since.
 * @typedef {{id: string, page: string, hash: string, scroll: Scroll}} Place One entry of the history.
 */

const PLACES_KEPT = 50;
const ROWS_NOTED = 3;
const STORAGE_ITEM = 'places';
/** @type {Scroll} */
const TOP = { y: 0, rows: [] };

/** The latest is last. Storage only carries them over a reload. @type {Place[]} */
let places = stored(STORAGE_ITEM, []);
store(STORAGE_ITEM, null);
/** @type {Place | undefined} */
let returningTo;

// The browser would scroll before the rows have loaded.
history.scrollRestoration = 'manual';

const hashNow = () => location.hash || '#/';

const keyedRows = () => [...document.querySelectorAll('[data-row]')].filter((row) => row instanceof HTMLElement);

/** @returns {Scroll} */
export function readScroll() {
  if (scrollY === 0) return TOP;
  const inView = keyedRows().filter((row) => {
    const { top, bottom } = row.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
  const rows = [...inView.filter((row) => row.matches(':hover')), ...inView].slice(0, ROWS_NOTED);
  return { y: scrollY, rows: rows.map((row) => [row.dataset.row ?? '', row.getBoundingClientRect().top]) };
}

/** @param {Scroll} scroll */
export function applyScroll({ y, rows }) {
  const all = keyedRows();
  const [distance] = rows.flatMap(([key, top]) => (
    all.filter((row) => row.dataset.row === key).map((row) => row.getBoundingClientRect().top - top)));
  scrollTo(0, distance === undefined ? y : scrollY + distance);
}

/** Tells pages apart, whatever their filters. A link is named by its code and its domain, and the
 * page's own query has the tenant. @param {string} path @param {URLSearchParams} query */
const pageOf = (path, query) => JSON.stringify(
  [location.search, path, path.startsWith('/links/') && query.get('domain')]);

/** Calls `action` once nothing in `element` is loading, or not at all if `signal` aborts first.
 * @param {HTMLElement} element @param {AbortSignal} signal @param {() => unknown} action */
function whenLoaded(element, signal, action) {
  const observer = new MutationObserver(check);
  function check() {
    if (element.querySelector('[aria-busy=true]')) return;
    observer.disconnect();
    action();
  }
  observer.observe(element, { subtree: true, childList: true, attributeFilter: ['aria-busy'] });
  signal.addEventListener('abort', () => observer.disconnect());
  check();
}

/**
 * Keeps track of the page that is being opened.
 * @param {string} path @param {AbortSignal} left Aborts when the page is left.
 * @returns {(content: HTMLElement) => boolean} To call once the view is in the document. It scrolls to
 *   the top, and on to where the page was left. It returns whether that was further down.
 */
export function enterPlace(path, left) {
  const page = pageOf(path, here().query);
  const known = places.find((each) => each.id === history.state?.place);
  const earlier = [known, returningTo].find((each) => each?.page === page && each.hash === hashNow());
  returningTo = undefined;
  /** @type {Place} */
  const place = { id: known?.id ?? String(Math.random()), page, hash: hashNow(), scroll: earlier?.scroll ?? TOP };
  places = [...places.filter((each) => each !== known), place].slice(-PLACES_KEPT);
  history.replaceState({ ...history.state, place: place.id }, '');

  // Until then the window shows the page before, or this one without its rows.
  const arrived = new AbortController();
  function note() {
    if (arrived.signal.aborted) place.scroll = readScroll();
  }
  left.addEventListener('abort', note);
  addEventListener('pagehide', note, { signal: left, capture: true });
  addressEvents.addEventListener('remembered', () => { place.hash = hashNow(); }, { signal: left });

  return (content) => {
    const signal = AbortSignal.any([left, arrived.signal]);
    scrollTo(0, 0);
    if (place.scroll.y === 0) {
      arrived.abort();
      return false;
    }
    // Someone who has begun to use the page is not moved.
    for (const type of ['wheel', 'pointerdown', 'keydown']) addEventListener(type, () => arrived.abort(), { signal });
    whenLoaded(content, signal, () => {
      applyScroll(place.scroll);
      arrived.abort();
    });
    return true;
  };
}

// A capturing listener runs first, so the open page's position is among these.
addEventListener('pagehide', () => store(STORAGE_ITEM, places));

/** @param {string} href */
function lastPlaceAt(href) {
  const { path, query } = here(href);
  return places.findLast((each) => each.page === pageOf(path, query));
}

/** The attributes of a link that leads to a page as it was left. @param {string} href */
export const wayBack = (href) => ({
  href: lastPlaceAt(href)?.hash ?? href,
  onclick() { returningTo = lastPlaceAt(href); },
});

/** Leaves a page that no longer exists for another, as that was left. @param {string} href */
export function goBackTo(href) {
  returningTo = lastPlaceAt(href);
  location.replace(returningTo?.hash ?? href);
}
