// A link's edits, with the way back to a destination that it had.
import { actorOf, changesOf, labelOf } from '../account/audit_entry.js';
import { api } from '../core/api.js';
import { h } from '../core/dom.js';
import { when } from '../core/format.js';
import { may } from '../core/session.js';
import { button } from '../parts/button.js';
import { ask } from '../parts/dialog.js';
import { card } from '../parts/page.js';
import { paged } from '../parts/paged.js';
import { toast } from '../parts/toast.js';
import { nameOf } from './actions.js';
import { changeMessage } from './effective_state.js';

/** @param {Schema<'AuditState'>} state */
const destinationIn = (state) => (state && 'long_url' in state ? String(state.long_url) : '');

/** @param {Link} link @param {(changed: Link) => unknown} onChange @returns {Reloadable} */
export function historyCard(link, onChange) {
  /** @param {string} url */
  const goBackTo = (url) => ask({
    title: 'Go back to this destination?',
    verb: 'Change the destination',
    act: () => api('PATCH /links/{code}', nameOf(link), { long_url: url }),
    done(changed) {
      toast(changeMessage('Destination restored', changed, link));
      onChange(changed);
    },
  }, h('p', {}, h('code', {}, url)), h('p', 'muted', 'Everything else about the link stays.'));

  /** @param {Schema<'AuditEntry'>} entry */
  function step(entry) {
    const earlier = destinationIn(entry.before);
    const canGoBack = may('links:write') && earlier && earlier !== link.long_url
      && earlier !== destinationIn(entry.after);
    return h('li', {},
      h('div', 'grow',
        h('p', {}, h('strong', {}, labelOf(entry.action)),
          h('span', 'muted', ' by ', actorOf(entry), ', ', when(entry.at))),
        changesOf(entry)),
      canGoBack && button('Restore the earlier destination', () => goBackTo(earlier)));
  }

  const list = paged({
    load: (cursor) => api('GET /audit', { ...nameOf(link), limit: 10, cursor }),
    items: (page) => page.entries,
    key: (entry) => entry.audit_id,
    render: (entries) => h('ol', 'timeline', entries.map(step)),
    empty: () => h('p', 'muted', 'No changes are on record.'),
  });
  return Object.assign(card('History', null, list), { reload: list.reload });
}
