import { urlOf } from '../core/api.js';
import { h } from '../core/dom.js';
import { inTenant, may } from '../core/session.js';
import { domainChoices } from '../links/domain_choice.js';
import { icon } from '../parts/icon.js';
import { card, pageHead } from '../parts/page.js';
import { importer } from './importer.js';

const FORMATS = [['csv', 'For spreadsheets.'],
  ['ndjson', 'Everything, with rules and retired codes: for moving to another Shortwire.']];

/** @param {Visit} visit */
export async function view({ signal }) {
  return [
    pageHead('Import and export', 'Links keep their codes, so those in print keep working.'),
    may('links:write') && importer(await domainChoices(), signal),
    may('links:read') && card('Export', null, h('div', 'fields', FORMATS.map(([format, use]) => h('div', {},
      h('a', { class: 'button', href: urlOf('GET /exports', { ...inTenant(), format }), download: true },
        icon('download'), `Download ${format.toUpperCase()}`),
      h('p', 'hint', use))))),
  ];
}
