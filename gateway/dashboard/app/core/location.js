// Addresses within the app: a path and a query, both behind the "#".
import { queryString } from './api.js';

export function here() {
  const [path, ...query] = location.hash.slice(1).split('?');
  return { path: path || '/', query: new URLSearchParams(query.join('?')) };
}

/** Puts a view's state in the address, for reloads and bookmarks. @param {Params} params */
export function remember(params) {
  const { path, query } = here();
  history.replaceState(null, '', `#${path}${queryString({ ...Object.fromEntries(query), ...params })}`);
}

/** @param {{short_code: string, domain: string | null}} link @param {'' | '/edit'} [page] */
export const linkPage = (link, page = '') => (
  `#/links/${encodeURIComponent(link.short_code)}${page}${queryString({ domain: link.domain })}`);
