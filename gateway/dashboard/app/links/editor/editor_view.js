// Makes a link with options, or edits one.
import { api } from '../../core/api.js';
import { h } from '../../core/dom.js';
import { bare } from '../../core/format.js';
import { linkPage } from '../../core/location.js';
import { inTenant, may } from '../../core/session.js';
import { debounced } from '../../core/timing.js';
import { submitButton } from '../../parts/button.js';
import { copyable } from '../../parts/copy.js';
import { openDialog } from '../../parts/dialog.js';
import { checkbox, checkField, field, input, select } from '../../parts/field.js';
import { form } from '../../parts/form.js';
import { backLink, pageHead } from '../../parts/page.js';
import { toast } from '../../parts/toast.js';
import { guardUnsaved } from '../../parts/unsaved.js';
import { nameOf } from '../actions.js';
import { domainChoices } from '../domain_choice.js';
import { linkFields } from './link_fields.js';
import { visitorTrial } from './visitor_trial.js';

/** @param {[string, string][]} domains */
function namingFields(domains) {
  const domain = select('domain', domains);
  const alias = input('custom_alias', '', { placeholder: 'Generated if empty', autocapitalize: 'off' });
  const dedupe = checkbox('dedupe');
  return {
    content: [
      h('div', 'fields', field('Domain', domain), field('Alias', alias, 'It cannot be changed later')),
      checkField('Reuse an equal link', dedupe, 'If one was made with this option, you get it again')],
    read: () => ({ domain: domain.value || null, custom_alias: alias.value, dedupe: dedupe.checked }),
  };
}

/** Sending only these leaves alone what someone else has changed meanwhile.
 * @param {Record<string, unknown>} before @param {Record<string, unknown>} after */
const changesBetween = (before, after) => Object.fromEntries(Object.entries(after)
  .filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])));

/** @param {Visit} visit */
export async function view({ subject, query, signal }) {
  const link = subject
    ? await api('GET /links/{code}', { code: subject, domain: query.get('domain') }) : null;
  const naming = link ? null : namingFields(await domainChoices());
  const fields = linkFields(link, naming?.content, query.get('url'));
  const initial = fields.read();
  const changes = () => changesBetween(initial, fields.read());
  const trial = visitorTrial(() => {
    const { long_url, rules } = fields.read();
    return { long_url, rules };
  });
  const everything = () => ({ ...fields.read(), ...naming?.read() });
  let kept = JSON.stringify(everything());
  guardUnsaved(() => JSON.stringify(everything()) !== kept, signal);

  async function save() {
    const sent = everything();
    const saved = await (link ? api('PATCH /links/{code}', nameOf(link), changes())
      : api('POST /shorten', inTenant(), sent));
    kept = JSON.stringify(sent);
    if (!may('links:read')) {
      // There is no page on which to find it later.
      openDialog('The link is ready', copyable(saved.short_url, 'the short link'));
      return;
    }
    toast(link ? 'Saved' : `${bare(saved.short_url)} is ready`);
    if (!signal.aborted) location.assign(linkPage(saved));
  }

  function cancel() {
    kept = JSON.stringify(everything());
  }

  const back = link ? linkPage(link) : '#/links';
  return [
    backLink(back, link ? 'The link' : 'Links'),
    pageHead(link ? `Edit ${bare(link.short_url)}` : 'New link'),
    h('div', { class: 'editor', oninput: debounced(300, () => signal.aborted || trial.reload()) },
      form(save, fields.cards, h('div', 'form-actions sticky',
        h('a', { class: 'button', href: back, onclick: cancel }, 'Cancel'),
        submitButton(link ? 'Save changes' : 'Make the link'))),
      trial),
  ];
}
