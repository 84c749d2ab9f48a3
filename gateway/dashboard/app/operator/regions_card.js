// The other regions, and how far behind each of them this one is.
import { h } from '../core/dom.js';
import { capitalised, number } from '../core/format.js';
import { badge } from '../parts/notice.js';
import { card } from '../parts/page.js';
import { table, twoLines } from '../parts/table.js';

const BEHIND_MS = 5000;

/** @param {number} region */
const nameOf = (region) => (region ? `Region ${region}` : 'Region 0 (home)');

/** @param {Schema<'Peer'>} peer */
function stateOf({ state, lag_ms: lag, copying }) {
  if (state !== 'active') return badge(state === 'taken_over' ? '' : 'warn', capitalised(state.replace('_', ' ')));
  if (copying) return badge('warn', 'Being copied');
  return lag !== null && lag < BEHIND_MS ? badge('good', 'In touch') : badge('bad', 'Behind');
}

/** @param {Schema<'Peer'>} peer */
function lagOf({ lag_ms: lag }) {
  if (lag === null) return number(null);
  return lag < 1000 ? 'Under 1 s' : `${number(Math.round(lag / 1000))} s`;
}

/** @param {Schema<'Cluster'>} cluster */
export const regionsCard = ({ region, region_state: state, peers }) => card('Other regions',
  `${nameOf(region)} is this one, and is ${state}`,
  peers.length === 0 ? h('p', 'muted', 'Home has not been reached yet.') : table(peers, [
    ['Region', (peer) => twoLines(nameOf(peer.region), peer.endpoint ?? 'No address')],
    ['State', stateOf],
    ['Lag', lagOf, 'number'],
    ['Version', (peer) => number(peer.version), 'number'],
  ]));
