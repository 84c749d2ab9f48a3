// Findings of feeds and visitors' reports. A suspect destination is text here, never a link.
import { api } from '../core/api.js';
import { h } from '../core/dom.js';
import { bare, count, when } from '../core/format.js';
import { linkPage, remember } from '../core/location.js';
import { button } from '../parts/button.js';
import { emptyState } from '../parts/empty_state.js';
import { segments } from '../parts/field.js';
import { badge } from '../parts/notice.js';
import { facts, pageHead } from '../parts/page.js';
import { paged } from '../parts/paged.js';
import { toast } from '../parts/toast.js';

/** @type {[string, string][]} */
const VERDICTS = [['pending', 'Waiting'], ['revoked', 'Revoked'], ['cleared', 'Cleared']];

/** By ID. Any beyond the newest thousand go by their ID alone. */
async function tenantNames() {
  const { tenants } = await api('GET /tenants', { limit: 1000 }).catch(() => ({ tenants: [] }));
  return new Map(tenants.map((tenant) => [tenant.tenant_id, tenant.name]));
}

/** @param {Schema<'Decision'>} finding @param {Map<string, string>} names
 * @param {() => Promise<unknown>} onReviewed */
function findingCard(finding, names, onReviewed) {
  const isReport = finding.feed === 'report';
  /** @param {'revoked' | 'cleared'} verdict */
  const giving = (verdict) => async () => {
    await api('PATCH /abuse-decisions/{id}', { id: finding.decision_id }, { verdict });
    toast(`${bare(finding.short_url)} is ${verdict}`);
    await onReviewed();
  };
  return h('section', 'card stack',
    h('div', 'page-head',
      h('div', 'row grow',
        h('h2', {}, h('a', { href: linkPage({ ...finding, short_code: finding.code }) }, bare(finding.short_url))),
        badge('warn', isReport ? count(finding.reports, 'report') : `${finding.feed}, score ${finding.score}`)),
      h('div', 'row',
        finding.verdict !== 'cleared' && button('Clear', giving('cleared'), { symbol: 'check' }),
        finding.verdict !== 'revoked'
          && button('Revoke', giving('revoked'), { symbol: 'ban', look: 'destructive' }))),
    facts([
      ['Destination', h('code', {}, finding.url)],
      [isReport ? 'Latest reason' : 'Threat', finding.note],
      ['Tenant', names.get(finding.tenant_id) ?? finding.tenant_id],
      ['Found', when(finding.found_at)],
      ['Decided', finding.decided_at
        && [when(finding.decided_at), finding.reviewer ? ` by ${finding.reviewer}` : ' by its score']],
    ]));
}

/** @param {Visit} visit */
export async function view({ query }) {
  const names = await tenantNames();
  let verdict = query.get('verdict') ?? 'pending';
  /** @type {Reloadable} */
  const list = paged({
    load: (cursor) => api('GET /abuse-decisions', { verdict, cursor }),
    items: (page) => page.decisions,
    render: (findings) => findings.map((finding) => findingCard(finding, names, list.reload)),
    empty: () => (verdict === 'pending'
      ? emptyState('check', 'Nothing to review', 'Reports from visitors and doubtful findings of feeds wait here.')
      : emptyState('flag', `Nothing was ${verdict}`, 'Verdicts show here, and can be changed.')),
  });
  return [
    pageHead('Abuse review', 'Your verdict stands: the same feed does not overturn it.',
      segments('Verdict', VERDICTS, verdict, (chosen) => {
        verdict = chosen;
        remember({ verdict });
        list.reload();
      })),
    list,
  ];
}
