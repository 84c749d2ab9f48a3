// An entry of the audit log in words.
import { h } from '../core/dom.js';
import { capitalised, moment } from '../core/format.js';
import { describeRule } from '../links/rules.js';

/** @typedef {Schema<'AuditEntry'>} Entry */

/** @type {Record<Entry['action'], string>} */
export const ACTIONS = {
  'link.create': 'Link made',
  'link.update': 'Link edited',
  'link.delete': 'Link deleted',
  'link.sweep': 'Expired link removed',
  'key.create': 'Key issued',
  'key.revoke': 'Key revoked',
  'domain.create': 'Domain added',
  'domain.update': 'Domain edited',
  'domain.verify': 'Domain verified',
  'domain.delete': 'Domain removed',
  'domain.lose': 'Domain lost',
  'tenant.create': 'Tenant made',
  'tenant.update': 'Tenant edited',
  'revocation.create': 'Revocation issued',
  'revocation.apply': 'Revocation applied',
  'revocation.lift': 'Revocation lifted',
  'abuse.block': 'Destination blocked',
  'abuse.flag': 'Link flagged',
  'abuse.review': 'Finding reviewed',
};

const FIELDS = new Map([['long_url', 'Destination'], ['not_before', 'Starts'], ['expiry', 'Expires'],
  ['expired_url', 'Once expired'], ['max_clicks', 'Click limit'], ['has_password', 'Password'],
  ['url', 'Destination'], ['root_url', 'Bare domain'], ['not_found_url', 'Unknown codes'],
  ['confirm', 'Button first']]);

/** What says most about something that is new or gone. */
const HEADLINE_FIELDS = ['long_url', 'url', 'name', 'scopes', 'reason', 'host', 'feed', 'verdict'];

const ACTORS = new Map([['admin', 'the operator'], ['guest', 'a guest'], ['system', 'the system']]);

/** @param {Entry['action']} action */
export const labelOf = (action) => ACTIONS[action] ?? action;

/** @param {Entry} entry */
export const actorOf = (entry) => ACTORS.get(entry.actor) ?? (entry.actor_name || entry.actor);

/** @param {string} name @param {unknown} value */
export function spell(name, value) {
  if (Array.isArray(value)) {
    return value.map((item) => (name === 'rules'
      ? `${describeRule(item)}: ${item.destination_url}` : item)).join(', ');
  }
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'string' && /_at$|^expiry$|^not_before$/.test(name)) return moment(value);
  return typeof value === 'object' ? value && JSON.stringify(value) : String(value ?? '');
}

/** @param {Entry} entry */
export function changesOf(entry) {
  const [before, after] = [entry.before, entry.after].map((state) => new Map(Object.entries(state ?? {})));
  const isEdit = before.size > 0 && after.size > 0;
  const names = isEdit ? [...after.keys()] : HEADLINE_FIELDS;
  return h('ul', 'changes', names.map((name) => {
    const [was, is] = [before, after].map((state) => spell(name, state.get(name)) || '');
    return was !== is && h('li', {},
      h('span', 'muted', FIELDS.get(name) ?? capitalised(name.replaceAll('_', ' ')), ': '),
      isEdit ? [h('del', {}, was || 'none'), ' → ', h('ins', {}, is || 'none')] : was || is);
  }));
}
