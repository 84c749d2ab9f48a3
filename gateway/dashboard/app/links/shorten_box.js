// Paste, press Enter, and the focus is on the button that copies the short link.
import { api } from '../core/api.js';
import { fill, h } from '../core/dom.js';
import { keepControls } from '../core/drafts.js';
import { bare } from '../core/format.js';
import { submitButton } from '../parts/button.js';
import { copyButton } from '../parts/copy.js';
import { urlInput } from '../parts/field.js';
import { form } from '../parts/form.js';

/**
 * @param {{params?: () => Params, choice?: Child, onMade?: (link: Link) => unknown,
 *   actions?: (link: Link) => Child}} options `choice` stands between the box and its button.
 */
export function shortenBox({ params, choice, onMade, actions }) {
  const url = urlInput('long_url', '', { required: true, autofocus: true,
    'aria-label': 'Long URL', placeholder: 'Paste a long URL' });
  const result = h('div', { class: 'made', role: 'status' });

  let offered = '';

  async function shorten() {
    const sent = url.value;
    const link = await api('POST /shorten', params?.(), { long_url: sent });
    const copy = copyButton(link.short_url, 'primary');
    // The next URL may have been typed while the reply was on its way.
    const isUntouched = url.value === sent;
    if (isUntouched) {
      url.value = '';
      draft.discard();
    }
    offered = link.short_url;
    fill(result,
      h('div', 'grow',
        h('a', { class: 'made-link', href: link.short_url, target: '_blank' }, bare(link.short_url)),
        h('span', 'clip muted small', link.long_url)),
      h('div', 'row link-buttons', actions?.(link), copy));
    if (isUntouched) copy.focus();
    onMade?.(link);
  }

  const element = form(shorten, h('div', { 'data-field': 'long_url' },
    h('div', 'shorten-row', url, choice, submitButton('Shorten'))));
  const draft = keepControls(element, 'shorten');

  /** Stops offering a link that has been deleted. @param {Link} link */
  function forget(link) {
    if (link.short_url === offered) fill(result);
  }
  /** What the box holds, for the editor to go on with. */
  function take() {
    draft.discard();
    return { url: url.value, domain: params?.().domain };
  }
  return Object.assign(h('div', 'card shorten', element, result), { forget, take });
}
