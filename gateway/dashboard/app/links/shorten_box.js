// Paste, press Enter, and the focus is on the button that copies the short link.
import { api } from '../core/api.js';
import { fill, h } from '../core/dom.js';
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

  async function shorten() {
    const link = await api('POST /shorten', params?.(), { long_url: url.value });
    const copy = copyButton(link.short_url, 'primary');
    url.value = '';
    fill(result,
      h('div', 'grow',
        h('a', { class: 'made-link', href: link.short_url, target: '_blank' }, bare(link.short_url)),
        h('span', 'clip muted small', link.long_url)),
      h('div', 'row link-buttons', actions?.(link), copy));
    copy.focus();
    onMade?.(link);
  }

  return h('div', 'card shorten',
    form(shorten, h('div', { 'data-field': 'long_url' },
      h('div', 'shorten-row', url, choice, submitButton('Shorten')))),
    result);
}
