// All of a tenant's links together.
import { api } from '../core/api.js';
import { fill, h } from '../core/dom.js';
import { bare, number, size } from '../core/format.js';
import { inTenant, may, me } from '../core/session.js';
import { linkAnchor } from '../links/anchor.js';
import { meter } from '../parts/meter.js';
import { card, pageHead } from '../parts/page.js';
import { remote } from '../parts/remote.js';
import { ranking } from './ranking.js';
import { statsPanel } from './stats_panel.js';

/** @param {import('./range_picker.js').Range} range */
const topLinks = ({ from, to }) => remote(
  () => api('GET /stats/links', { ...inTenant(), from, to, limit: 8 }),
  ({ links, is_partial: isPartial }) => [
    links.length === 0 ? h('p', 'muted', 'No clicks in this range.') : ranking(links.map((link) => (
      [linkAnchor(link, bare(link.short_url)), link.human_clicks]))),
    isPartial && h('p', 'muted small', 'A link with few clicks before this range may be missing.')],
  () => h('p', 'muted', 'Unavailable right now.'));

const brokenLinks = () => remote(
  () => api('GET /links', { ...inTenant(), broken: true, limit: 5 }),
  ({ links, next_cursor: more }) => [
    links.length === 0 && !more && h('p', 'muted', 'None found. Destinations are visited only if '
      + 'the operator runs the checker.'),
    links.map((link) => h('div', {},
      h('strong', 'clip', linkAnchor(link, bare(link.short_url))),
      h('div', 'broken small',
        h('span', 'clip muted', bare(link.long_url)), h('span', {}, link.health?.finding)))),
    more && h('a', { href: '#/links?state=broken' }, 'See all of them')]);

/**
 * @param {string} label @param {number | null} used @param {number | null} quota
 * @param {(value: number) => string} [shown]
 */
function usage(label, used, quota, shown = number) {
  const limit = quota === null ? ', no limit' : ` of ${shown(quota)}`;
  return h('div', {},
    h('div', 'row', h('span', 'grow', label), used === null ? h('span', 'muted', 'Unavailable right now')
      : h('span', {}, h('strong', {}, shown(used)), h('span', 'muted', limit))),
    quota !== null && used !== null && meter(label, used, quota, used >= 0.9 * quota ? 'bad' : ''));
}

const quotas = () => remote(() => api('GET /me', inTenant()), (now) => [
  usage('Links', now.links_used, now.link_quota),
  usage('Storage', now.storage_used, now.storage_limit, size),
  usage('Clicks this month (UTC)', now.redirects_used, now.redirect_quota)]);

/** @param {Visit} visit */
export function view(visit) {
  const top = h('div', {});
  return [
    pageHead('Overview', 'All of your links together.'),
    statsPanel(visit, {
      load: (range) => api('GET /stats', { ...inTenant(), ...range }),
      stream: inTenant(),
      beside: card('Top links', 'Human clicks', top),
      onRange: (range) => fill(top, topLinks(range)),
    }),
    h('div', 'columns',
      may('links:read') && card('Broken destinations', null, brokenLinks()),
      card('Quota use', me().plan && `Plan: ${me().plan}`, quotas())),
  ];
}
