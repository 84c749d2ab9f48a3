import { Problem } from '../core/api.js';
import { h } from '../core/dom.js';
import { signIn } from '../core/session.js';
import { submitButton } from '../parts/button.js';
import { field, input } from '../parts/field.js';
import { form } from '../parts/form.js';
import { notice } from '../parts/notice.js';

/** @param {() => Promise<unknown>} onSignedIn @param {string} [reason] Why it is asked for. */
export function signInView(onSignedIn, reason) {
  const key = input('key', '', { type: 'password', autocomplete: 'current-password', required: true });
  async function submit() {
    await signIn({ key: key.value.trim() }).catch((error) => {
      if (error instanceof Problem && error.status === 401) error.field = 'key';
      throw error;
    });
    await onSignedIn();
  }
  return h('main', 'lobby', h('div', 'sign-in',
    h('span', 'brand', h('img', { src: 'icon.svg', alt: '' }), 'Shortwire'),
    h('div', 'card stack',
      h('h1', {}, 'Sign in'),
      reason && notice('warn', reason),
      form(submit, field('API key', key, 'It is exchanged for a session, and not stored'),
        submitButton('Sign in', 'primary large'))),
    h('p', 'muted small', 'No key? Ask whoever runs this service. If that is you, yours is in ',
      h('code', {}, 'admin.key'), ' in the data directory.')));
}
