// Shows two versions of what someone else has changed, and asks how to go on.
import { spell } from '../account/audit_entry.js';
import { h } from '../core/dom.js';
import { labelOfField } from '../core/field_words.js';
import { button } from './button.js';
import { openDialog } from './dialog.js';
import { Cancelled } from './form.js';
import { facts } from './page.js';

const WORDS = {
  edit: { versions: ['Theirs', 'Yours'], about: 'Your other changes are saved whichever you choose.',
    verb: 'Use mine' },
  delete: { versions: ['You saw', 'It is now'], about: 'It has not been deleted.', verb: 'Delete it anyway' },
  lift: { versions: ['You saw', 'It is now'], about: 'It was revoked anew, and still is.', verb: 'Lift it anyway' },
};

/**
 * @param {{name: string, first: unknown, second: unknown}[]} fields @param {keyof WORDS} intent
 * @returns {Promise<boolean>} Whether to overwrite them. Closing the dialog cancels the request.
 */
export const askAboutConflict = (fields, intent) => new Promise((resolve, reject) => {
  const { versions, about, verb } = WORDS[intent];
  /** @param {boolean} isOurs */
  const choose = (isOurs) => () => {
    resolve(isOurs);
    dialog.close();
  };
  const dialog = openDialog('Someone else has changed this',
    fields.map(({ name, first, second }) => h('section', 'conflict', h('h3', {}, labelOfField(name)),
      facts([[versions[0], spell(name, first) || 'none'], [versions[1], spell(name, second) || 'none']]))),
    h('p', 'muted', about),
    h('div', 'form-actions', button('Go back', () => dialog.close()), intent === 'edit'
      ? [button('Keep theirs', choose(false)), button(verb, choose(true), { look: 'primary' })]
      : button(verb, choose(true), { look: 'danger' })));
  dialog.addEventListener('close', () => reject(new Cancelled()));
});
