import { api } from '../core/api.js';
import { h } from '../core/dom.js';
import { fromLocalInput, moment } from '../core/format.js';
import { linkPage } from '../core/location.js';
import { defaultHost } from '../core/session.js';
import { button } from '../parts/button.js';
import { askAboutConflict } from '../parts/conflict.js';
import { ask } from '../parts/dialog.js';
import { emptyState } from '../parts/empty_state.js';
import { field, input, urlInput } from '../parts/field.js';
import { badge } from '../parts/notice.js';
import { pageHead } from '../parts/page.js';
import { paged } from '../parts/paged.js';
import { table, twoLines } from '../parts/table.js';
import { toast } from '../parts/toast.js';

/** @typedef {Schema<'Revocation'>} Revocation */

/** @param {Revocation} revocation */
const nameOf = ({ host, domain, code }) => host ?? `${domain ?? defaultHost()}/${code}`;

/** @param {'link' | 'host'} kind @param {() => unknown} done */
function revoke(kind, done) {
  const link = urlInput('short_url', '', { required: true, placeholder: `${defaultHost()}/code` });
  const host = input('host', '', { required: true, placeholder: 'bad.example' });
  const reason = input('reason', '', { required: true, placeholder: 'phishing' });
  const start = input('effective_at', '', { type: 'datetime-local' });
  ask({
    title: kind === 'link' ? 'Revoke a link' : 'Revoke every link to a host',
    verb: 'Revoke',
    isDangerous: true,
    act: () => api('POST /revocations', {}, {
      ...kind === 'link' ? { short_url: link.value.trim() } : { host: host.value.trim() },
      reason: reason.value,
      effective_at: fromLocalInput(start.value) ?? undefined,
    }),
    done(revocation) {
      const { effective_at: from } = revocation;
      toast(`${revocation.host ? 'Every link to ' : ''}${nameOf(revocation)} is revoked`
        + (start.value ? ` from ${moment(from)}` : ''));
      done();
    },
  },
  kind === 'link' ? field('Link', link, 'Paste its short URL, or type its code')
    : field('Host', host, 'Its subdomains are covered too'),
  field('Reason', reason, 'Owners see it. With “legal”, visitors get status 451'),
  field('From, if not now', start));
}

/** The one that now stands for the same link or host.
 * @param {Revocation} seen @param {string | null} [cursor] @returns {Promise<Revocation | undefined>} */
async function readAgain(seen, cursor = null) {
  const page = await api('GET /revocations', { limit: 1000, cursor });
  return page.revocations.find((each) => nameOf(each) === nameOf(seen))
    ?? (page.next_cursor ? readAgain(seen, page.next_cursor) : undefined);
}

/** Asks again if someone has revoked it anew since the page was drawn. @param {Revocation} seen */
async function liftAsSeen(seen) {
  const now = await readAgain(seen);
  if (!now) return;
  if (now.revocation_id !== seen.revocation_id) {
    await askAboutConflict(/** @type {const} */ (['reason', 'effective_at'])
      .map((name) => ({ name, first: seen[name], second: now[name] })), 'lift');
  }
  const { host, domain, code } = now;
  await (host ? api('DELETE /revocations/hosts/{host}', { host })
    : api('DELETE /revocations/{code}', { code, domain }));
}

/** @param {Revocation} revocation @param {() => unknown} done */
function lift(revocation, done) {
  ask({
    title: 'Lift this revocation?',
    verb: 'Lift it',
    act: () => liftAsSeen(revocation),
    done,
  }, h('p', {}, revocation.host && 'Links to ', h('strong', {}, nameOf(revocation)), ' will redirect again.'));
}

/** @param {Revocation} each */
const subject = (each) => (each.code
  ? twoLines(h('a', { href: linkPage({ short_code: each.code, domain: each.domain }) }, nameOf(each)), 'One link')
  : twoLines(nameOf(each), 'Every link to this host'));

export function view() {
  /** @type {Reloadable} */
  const list = paged({
    load: (cursor) => api('GET /revocations', { cursor }),
    items: (page) => page.revocations,
    key: (revocation) => revocation.revocation_id,
    goneLabel: 'Lifted',
    render: (revocations) => h('div', 'card flush', table(revocations, [
      ['Revoked', subject],
      ['Reason', (each) => each.reason],
      ['Source', (each) => each.source],
      ['From', (each) => [moment(each.effective_at), ' ',
        Date.parse(each.effective_at) > Date.now() && badge('warn', 'Scheduled')]],
      ['Actions', (each) => button('Lift', () => lift(each, list.reload)), 'actions'],
    ])),
    empty: () => emptyState('ban', 'Nothing is revoked', 'Links and hosts that you take down show here.'),
  });
  return [
    pageHead('Revocations', 'A revoked link stops on every gateway, and its owner cannot undo that.',
      button('Revoke a host', () => revoke('host', list.reload)),
      button('Revoke a link', () => revoke('link', list.reload), { look: 'primary' })),
    list,
  ];
}
