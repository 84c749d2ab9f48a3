// Findings of feeds and visitors' reports. A suspect destination is text here, never a link.
import { api, exchange, Problem } from '../core/api.js';
import { fill, h } from '../core/dom.js';
import { bare, count, when } from '../core/format.js';
import { linkPage, remember } from '../core/location.js';
import { button } from '../parts/button.js';
import { emptyState } from '../parts/empty_state.js';
import { segments } from '../parts/field.js';
import { badge } from '../parts/notice.js';
import { facts, pageHead } from '../parts/page.js';
import { paged } from '../parts/paged.js';
import { toast } from '../parts/toast.js';

/** @typedef {Schema<'Decision'>} Finding */
/** @typedef {Finding['verdict']} Verdict */

const VERDICTS = /** @type {const} */ ({
  pending: { state: 'Waiting', tone: '', verb: 'Reopen', style: {} },
  cleared: { state: 'Cleared', tone: 'good', verb: 'Clear', style: { symbol: 'check' } },
  revoked: { state: 'Revoked', tone: 'bad', verb: 'Revoke', style: { symbol: 'ban', look: 'destructive' } },
});

/** By ID. Any beyond the newest thousand go by their ID alone. */
async function tenantNames() {
  const { tenants } = await api('GET /tenants', { limit: 1000 }).catch(() => ({ tenants: [] }));
  return new Map(tenants.map((tenant) => [tenant.tenant_id, tenant.name]));
}

/** @param {Finding} finding @param {string | null} [cursor] @returns {Promise<Finding>} */
async function readAgain(finding, cursor = null) {
  const { code, domain, feed } = finding;
  const page = await api('GET /abuse-decisions', { code, domain, feed, cursor });
  return page.decisions.find((each) => each.decision_id === finding.decision_id)
    ?? (page.next_cursor ? readAgain(finding, page.next_cursor) : finding);
}

/** @param {Finding} finding */
function decidedBy({ decided_at: time, reviewer }) {
  const who = reviewer === 'admin' ? 'the operator' : reviewer ?? 'its score';
  return time && [when(time), ` by ${who}`];
}

/**
 * A verdict changes neither the card's size nor its buttons' places, and Undo appears where no
 * button was. So a second click meets nothing new.
 * @param {Finding} first @param {Map<string, string>} names
 */
function findingCard(first, names) {
  let finding = first;
  let isSending = false;
  /** What an undo would go back to. */
  let earlierVerdict = first.verdict;
  /** The outcome of a try that may have worked although no reply said so.
   * @type {{verdict: Verdict, isUndo: boolean} | null} */
  let unanswered = null;

  /** @param {Finding} now @param {boolean} isOwnVerdict @param {Child} [remark] */
  function show(now, isOwnVerdict, remark = isOwnVerdict ? 'by you' : decidedBy(now)) {
    if (isOwnVerdict) earlierVerdict = finding.verdict;
    finding = now;
    unanswered = null;
    const { state, tone } = VERDICTS[now.verdict];
    fill(outcome, badge(tone, state), h('span', 'muted small', remark));
    for (const [verdict, element] of choices) element.ariaDisabled = String(verdict === now.verdict);
    if (!isOwnVerdict && document.activeElement === undo) card.focus({ preventScroll: true });
    undo.hidden = !isOwnVerdict;
  }

  /** @param {'PATCH /abuse-decisions/{id}' | 'POST /abuse-decisions/{id}/undo'} route
   * @param {{verdict: Verdict}} [body] */
  async function change(route, body) {
    if (isSending || body?.verdict === finding.verdict) return;
    isSending = true;
    try {
      const reply = await exchange(route, { id: finding.decision_id }, body, finding.etag);
      show(reply.body, Boolean(body));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const wanted = body?.verdict ?? earlierVerdict;
      if (error.status === 0 || error.status >= 500) unanswered = { verdict: wanted, isUndo: !body };
      if (error.status !== 412) throw error;
      const now = await readAgain(finding);
      if (now.verdict === wanted && unanswered?.verdict === wanted) return show(now, !unanswered.isUndo);
      show(now, false, 'Changed since you loaded it');
      if (now.verdict !== wanted) {
        toast(`Someone has changed the verdict on ${bare(now.short_url)} meanwhile. `
          + `It stays ${VERDICTS[now.verdict].state.toLowerCase()}, unless you decide again.`, true);
      }
    } finally {
      isSending = false;
    }
  }

  const choices = /** @type {Verdict[]} */ (Object.keys(VERDICTS)).filter((verdict) => verdict !== first.verdict)
    .map((verdict) => /** @type {const} */ ([verdict, button(VERDICTS[verdict].verb,
      () => change('PATCH /abuse-decisions/{id}', { verdict }), VERDICTS[verdict].style)]));
  const undo = button('Undo', () => change('POST /abuse-decisions/{id}/undo'));
  const outcome = h('div', { role: 'status' });
  const isReport = first.feed === 'report';
  const card = h('section', { class: 'card stack finding', tabindex: -1 },
    h('div', 'page-head',
      h('div', 'row grow',
        h('h2', {}, h('a', { href: linkPage({ ...first, short_code: first.code }) }, bare(first.short_url))),
        badge('warn', isReport ? count(first.reports, 'report') : `${first.feed}, score ${first.score}`)),
      h('div', 'row', choices.map(([, element]) => element))),
    facts([
      ['Destination', h('code', {}, first.url)],
      [isReport ? 'Latest reason' : 'Threat', first.note],
      ['Tenant', names.get(first.tenant_id) ?? first.tenant_id],
      ['Found', when(first.found_at)],
    ]),
    h('div', 'verdict', outcome, undo));
  show(first, false);
  return card;
}

/** @param {Visit} visit */
export async function view({ query }) {
  const names = await tenantNames();
  let verdict = query.get('verdict') ?? 'pending';
  /** The cards keep their verdicts when the next page is added. @type {WeakMap<Finding, HTMLElement>} */
  const cards = new WeakMap();
  /** @param {Finding} finding */
  function cardOf(finding) {
    if (!cards.has(finding)) cards.set(finding, findingCard(finding, names));
    return cards.get(finding);
  }
  /** @type {Reloadable} */
  const list = paged({
    load: (cursor) => api('GET /abuse-decisions', { verdict, cursor }),
    items: (page) => page.decisions,
    key: (finding) => finding.decision_id,
    render: (findings) => findings.map(cardOf),
    empty: () => (verdict === 'pending'
      ? emptyState('check', 'Nothing to review', 'Reports from visitors and doubtful findings of feeds wait here.')
      : emptyState('flag', `Nothing was ${verdict}`, 'Verdicts show here, and can be changed.')),
  });
  return [
    pageHead('Abuse review', 'Your verdict stands: the same feed does not overturn it.',
      segments('Verdict', Object.entries(VERDICTS).map(([name, { state }]) => [name, state]), verdict, (chosen) => {
        verdict = chosen;
        remember({ verdict });
        list.reload();
      })),
    list,
  ];
}
