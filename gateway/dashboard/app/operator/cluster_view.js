// The members, their slots and the moves between them, refreshed while it is looked at.
import { api } from '../core/api.js';
import { fill, h, messageOf } from '../core/dom.js';
import { capitalised, count, number, when } from '../core/format.js';
import { pause } from '../core/timing.js';
import { button } from '../parts/button.js';
import { ask } from '../parts/dialog.js';
import { meter } from '../parts/meter.js';
import { badge, notice } from '../parts/notice.js';
import { card, pageHead, tiles } from '../parts/page.js';
import { table, twoLines } from '../parts/table.js';
import { regionsCard } from './regions_card.js';

/** @typedef {Schema<'Cluster'>} Cluster */

const REFRESH_MS = 2000;
const RANGES_SHOWN = 5;
const ROLES = /** @type {const} */ (['directory', 'allocator', 'analytics']);

const diskBadge = () => badge('bad', 'Disk problem');

/** @param {{up: boolean, problem: string | null} | null} member */
function health(member) {
  if (!member?.up) return badge('bad', 'Down');
  return member.problem ? diskBadge() : badge('good', 'Up');
}

/** A group's problems are among its warnings instead. @param {Cluster} cluster */
function problemNotices(cluster) {
  const members = [...ROLES.map((role) => ({ role, member: cluster[role] })),
    ...cluster.shards.map((member) => ({ role: 'shard', member }))];
  return members.map(({ role, member }) => member?.problem
    && !cluster.groups.some((group) => group.member === member.id)
    && notice('bad', `The ${role} ${member.id} has a disk problem: ${member.problem}.`));
}

/** @param {{endpoint: string | null}} member */
const placeOf = (member) => member.endpoint ?? "At the directory's endpoint";

/** @param {Cluster} cluster */
function summary({ shards, moving_slots: moving, epoch, version }) {
  const isCounted = shards.every((shard) => shard.links !== null);
  return tiles([
    ['Shards up', `${shards.filter((shard) => shard.up).length} of ${shards.length}`],
    ['Links', number(isCounted ? shards.reduce((sum, shard) => sum + (shard.links ?? 0), 0) : null),
      !isCounted && 'Not known while a shard is down'],
    ['Slots to move', number(moving), `${moving ? 'Moving' : 'Settled'}, map epoch ${epoch}`],
    ['Version', number(version)],
  ]);
}

/** @param {Cluster} cluster */
const upgradeNotice = ({ version, version_waits_for: reasons }) => reasons.length > 0
  && notice('warn', `An upgrade is under way. The deployment stays at version ${version} while ${reasons.join('; ')}.`);

/** The shards are read again, as the page stands still under the pointer.
 * @param {Schema<'Shard'>} shard @param {() => unknown} done */
async function drain(shard, done) {
  const { shards } = await api('GET /cluster');
  const hasHealthyOther = shards.some((each) => (
    each.id !== shard.id && each.state === 'active' && each.up && !each.problem));
  ask({
    title: 'Drain this shard?',
    verb: 'Drain the shard',
    isDangerous: true,
    act: () => api('POST /cluster/shards/{id}/drain', { id: shard.id }),
    done,
  },
  h('p', {}, `The ${count(shard.slots, 'slot')} of `, h('code', {}, shard.id),
    ' move to the other shards while their links keep working. Then it can be stopped for good.'),
  !hasHealthyOther && notice('bad', 'No other shard is healthy. Every link would be left to shards that are down '
    + 'or have a disk problem, and a drain cannot be taken back.'));
}

/** @param {Cluster} cluster @param {() => unknown} refresh */
function shardsCard({ shards }, refresh) {
  const slots = shards.reduce((sum, shard) => sum + shard.slots, 0);
  const canDrain = shards.filter((shard) => shard.state === 'active').length > 1;
  return card('Shards', count(slots, 'slot'), table(shards, [
    ['Shard', (shard) => twoLines(h('code', {}, shard.id), placeOf(shard))],
    ['State', (shard) => [health(shard), ' ',
      shard.state !== 'active' && badge('warn', capitalised(shard.state))]],
    ['Slots', (shard) => [number(shard.slots),
      shard.slots !== shard.fair_share && h('span', 'muted', `, heading for ${number(shard.fair_share)}`),
      Boolean(shard.slots_to_clean) && h('span', 'muted', `, ${number(shard.slots_to_clean)} to clean up`),
      meter('Share of the slots', shard.slots, slots)]],
    ['Links', (shard) => number(shard.links), 'number'],
    ['Version', (shard) => number(shard.version), 'number'],
    ['Actions', (shard) => canDrain && shard.state === 'active'
      && button('Drain', () => drain(shard, refresh)), 'actions'],
  ]));
}

/** @param {Schema<'Move'>[]} moves */
const movesCard = (moves) => card('Moves under way', null, table(moves, [
  ['From', (move) => h('code', 'strong', move.from)],
  ['To', (move) => h('code', {}, move.to)],
  ['Slots', (move) => number(move.slots), 'number'],
  ['Links copied', (move) => [`${number(move.links_copied)} of ${number(move.links)}`,
    meter('Links copied', move.links_copied ?? 0, move.links ?? 0)]],
]));

/** @param {Schema<'Replica'>} replica @param {Schema<'Group'>} group */
function replicaLine(replica, group) {
  const place = replica.endpoint === group.primary && badge('', 'Primary');
  return h('div', 'nowrap', h('code', {}, replica.endpoint), ' ',
  Boolean(replica.version) && h('span', 'muted', `version ${replica.version} `),
    replica.problem ? [place, ' ', diskBadge()]
      : replica.up === false ? badge('bad', 'Down')
        : place || (!replica.in_sync && badge('warn', 'Catching up')));
}

/** @param {Schema<'Group'>} group */
function inSyncOf({ in_sync: inSync, replicas }) {
  const text = `${inSync.length} of ${replicas.length}`;
  const problems = replicas.filter((replica) => replica.problem).length;
  return problems ? twoLines(text, count(problems, 'disk problem')) : text;
}

/** The farthest replica's; not known while the primary does not answer. @param {Schema<'Group'>} group */
const lagOf = ({ replicas }) => (replicas.some((replica) => replica.lag === null) ? null
  : Math.max(...replicas.map((replica) => replica.lag ?? 0)));

/** @param {Schema<'Group'>[]} groups */
const groupsCard = (groups) => card('Replica groups', null, table(groups, [
  ['Group', (group) => twoLines(group.group, capitalised(group.role))],
  ['Replicas', (group) => group.replicas.map((replica) => replicaLine(replica, group))],
  ['Warnings', (group) => (group.warnings.length === 0 ? badge('good', 'None')
    : group.warnings.map((warning) => h('div', {}, capitalised(warning))))],
  ['In sync', inSyncOf, 'number'],
  ['Lag in changes', (group) => number(lagOf(group)), 'number'],
  ['Epoch', (group) => number(group.epoch), 'number'],
]));

/** @param {Cluster} cluster */
const rolesCard = (cluster) => card('Other roles', null, table([...ROLES], [
  ['Role', (role) => twoLines(capitalised(role),
    role !== 'directory' && (cluster[role] ? placeOf(cluster[role]) : 'Has not joined'))],
  ['State', (role) => health(cluster[role])],
  ['Version', (role) => number(cluster[role]?.version ?? null), 'number'],
]));

/** @param {Cluster} cluster */
const rangesCard = ({ ranges, current_counter: next }) => card('Newest ID ranges',
  next !== null && `Next ID: ${number(next)}`,
  ranges.length === 0 ? h('p', 'muted', 'None to show.') : table(ranges.slice(0, RANGES_SHOWN), [
    ['IDs', (range) => `${number(range.start_range)} to ${number(range.end_range)}`],
    ['Leased', (range) => when(range.allocated_at)],
    ['State', (range) => badge(range.status === 'ACTIVE' ? 'good' : '', capitalised(range.status.toLowerCase()))],
  ]));

/** @param {Visit} visit */
export async function view({ signal }) {
  /** @type {Element | null} */
  let pointedButton = null;
  /** @param {Element | null} element */
  function pointAt(element) {
    pointedButton = element;
    paused.hidden = !element;
  }
  const paused = h('span', { class: 'paused badge', hidden: true }, 'Paused under the pointer');
  const trouble = h('div', { role: 'alert' });
  const body = h('div', {
    class: 'stack',
    onpointerover: (/** @type {Event} */ { target }) => pointAt(/** @type {Element} */ (target).closest('button')),
    onpointerleave: () => pointAt(null),
  });
  let shown = '';
  /** @param {Cluster} cluster */
  function show(cluster) {
    fill(trouble);
    // Drawing the same again would undo a selection of text.
    if (JSON.stringify(cluster) === shown) return;
    shown = JSON.stringify(cluster);
    pointAt(null);
    fill(body, upgradeNotice(cluster), problemNotices(cluster), summary(cluster),
      shardsCard(cluster, () => refresh()),
      cluster.moves.length > 0 && movesCard(cluster.moves),
      cluster.groups.length > 0 && groupsCard(cluster.groups),
      (cluster.region > 0 || cluster.peers.length > 0) && regionsCard(cluster),
      h('div', 'columns', rolesCard(cluster), rangesCard(cluster)));
  }
  /** A notice that comes or goes would move another shard's button under the pointer.
   * @param {boolean} [yieldsToPointer] */
  async function refresh(yieldsToPointer = false) {
    const isHeld = () => yieldsToPointer && pointedButton;
    try {
      const cluster = await api('GET /cluster');
      if (!isHeld()) show(cluster);
    } catch (error) {
      const text = messageOf(error) + (shown && ' This is the last state known.');
      if (!isHeld() && trouble.textContent !== text) fill(trouble, notice('bad', text));
    }
  }
  async function keepFresh() {
    for (await pause(REFRESH_MS); !signal.aborted; await pause(REFRESH_MS)) {
      if (!document.hidden) await refresh(true);
    }
  }
  await refresh();
  keepFresh();
  return [pageHead('Cluster', 'Links are spread over the shards by slot.'),
    h('div', 'stack cluster', paused, trouble, body)];
}
