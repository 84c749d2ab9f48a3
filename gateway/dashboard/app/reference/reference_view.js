// The API, as this server's own OpenAPI file describes it.
import { api, urlOf } from '../core/api.js';
import { fill, h } from '../core/dom.js';
import { capitalised } from '../core/format.js';
import { remember } from '../core/location.js';
import { emptyState } from '../parts/empty_state.js';
import { input } from '../parts/field.js';
import { icon } from '../parts/icon.js';
import { pageHead } from '../parts/page.js';
import { operationEntry } from './operation.js';
import { matching, wordsOf } from './search.js';

/** @typedef {import('./schema.js').Description} Description */

/** @param {Visit} visit */
export async function view({ query }) {
  const description = /** @type {Description} */ (/** @type {unknown} */ (await api('GET /openapi.json')));
  const operations = Object.entries(description.paths).flatMap(([path, methods]) => (
    Object.entries(methods).map(([method, operation]) => ({
      tag: operation.tags[0],
      words: wordsOf(description, method, path, operation),
      element: operationEntry(description, method.toUpperCase(), path, operation),
    }))));
  const tags = description.tags.map(({ name }) => name);
  operations.sort((one, other) => tags.indexOf(one.tag) - tags.indexOf(other.tag));
  const search = input('q', query.get('q'), { type: 'search', 'aria-label': 'Search routes',
    placeholder: 'Search routes', oninput() {
      remember({ q: search.value.trim() });
      show();
    } });
  const body = h('div', 'stack');

  function show() {
    const found = matching(operations, search.value);
    fill(body, found.length === 0 && emptyState('search', 'No route matches', 'Try words such as “create link”.'),
      [...new Set(found.map(({ tag }) => tag))].map((tag) => [
        h('h2', 'group-heading', capitalised(tag)),
        h('div', 'card flush', found.filter((each) => each.tag === tag).map(({ element }) => element))]));
  }
  show();
  return [
    pageHead('API reference',
      ['Everything here is done through this API. Send a key as ', h('code', {}, 'Authorization: Bearer KEY'), '.'],
      h('a', { class: 'button', href: urlOf('GET /openapi.json'), download: 'openapi.json' },
        icon('download'), 'OpenAPI file')),
    h('div', 'filters', h('div', 'search', icon('search'), search)),
    body,
  ];
}
