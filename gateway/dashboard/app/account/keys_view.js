import { api } from '../core/api.js';
import { h } from '../core/dom.js';
import { when } from '../core/format.js';
import { inTenant, may, me } from '../core/session.js';
import { button } from '../parts/button.js';
import { copyButton } from '../parts/copy.js';
import { ask, openDialog } from '../parts/dialog.js';
import { emptyState } from '../parts/empty_state.js';
import { checkbox, checkField, field, input } from '../parts/field.js';
import { badge, notice } from '../parts/notice.js';
import { pageHead } from '../parts/page.js';
import { paged } from '../parts/paged.js';
import { table, twoLines } from '../parts/table.js';

/** @type {[Schema<'Scope'>, label: string, isUsual: boolean][]} */
const SCOPES = [
  ['links:read', 'See and export links', true],
  ['links:write', 'Make, edit and import links', true],
  ['stats:read', 'See clicks', true],
  ['audit:read', "See the audit log and links' histories", false],
  ['links:delete', 'Delete links', false],
  ['domains:write', 'Manage domains', false],
  ['keys:write', 'Issue and revoke keys', false],
];

/** @param {Schema<'NewKey'>} key */
function showSecret(key) {
  openDialog('Your new key',
    notice('warn', 'Copy it now. It is never shown again.'),
    h('code', 'secret', key.key),
    h('div', 'form-actions', copyButton(key.key, 'primary')));
}

/** @param {() => unknown} onIssued */
function issue(onIssued) {
  const name = input('name', '', { required: true, placeholder: 'Who or what will use it' });
  const offered = SCOPES.filter(([scope]) => may(scope));
  const boxes = offered.map(([scope, , isUsual]) => checkbox(scope, isUsual));
  ask({
    title: 'New key',
    verb: 'Issue the key',
    act: () => api('POST /keys', inTenant(),
      { name: name.value, scopes: boxes.filter((box) => box.checked).map((box) => box.name) }),
    done(key) {
      onIssued();
      showSecret(key);
    },
  },
  field('Name', name),
  h('fieldset', { 'data-field': 'scopes' }, h('legend', {}, 'It may'),
    offered.map(([, label], at) => checkField(label, boxes[at]))));
}

/** @param {Schema<'Key'>} key @param {() => unknown} done */
const revoke = (key, done) => ask({
  title: 'Revoke this key?',
  verb: 'Revoke the key',
  isDangerous: true,
  act: () => api('DELETE /keys/{id}', { id: key.key_id }),
  done,
},
h('p', {}, h('strong', {}, key.name || key.key_id),
  ' stops working at once, and whoever signed in with it is signed out. Its links stay.'),
key.key_id === me().key_id && notice('warn', 'You are signed in with this key.'));

export function view() {
  /** @type {Reloadable} */
  const list = paged({
    load: (cursor) => api('GET /keys', { ...inTenant(), cursor }),
    items: (page) => page.keys,
    render: (keys) => h('div', 'card flush', table(keys, [
      ['Name', (key) => twoLines(key.name || 'Unnamed', key.key_id)],
      ['Scopes', (key) => h('div', 'row tight', key.scopes.map((scope) => badge('', scope)))],
      ['Issued', (key) => when(key.created_at)],
      ['State', (key) => (key.revoked_at ? badge('bad', 'Revoked')
        : badge('good', key.key_id === me().key_id ? 'In use here' : 'Active'))],
      ['Actions', (key) => !key.revoked_at && button('Revoke', () => revoke(key, list.reload)), 'actions'],
    ])),
    empty: () => emptyState('key', 'No keys yet',
      'Give each person and each program its own, so that one can be revoked alone.'),
  });
  return [
    pageHead('Keys', 'A key signs a person in here, or lets a program use the API.',
      button('New key', () => issue(list.reload), { look: 'primary', symbol: 'plus' })),
    list,
  ];
}
