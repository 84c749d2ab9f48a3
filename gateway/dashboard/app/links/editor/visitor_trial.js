// Where a described visitor would land, by the server's own matching of the unsaved rules.
import { api } from '../../core/api.js';
import { h, messageOf } from '../../core/dom.js';
import { fromLocalInput } from '../../core/format.js';
import { field, input, select } from '../../parts/field.js';
import { badge } from '../../parts/notice.js';
import { card } from '../../parts/page.js';
import { remote } from '../../parts/remote.js';
import { countries, DEVICES, SYSTEMS } from '../rules.js';

/** @param {Reply<'POST /rules/preview'>['outcomes'][number]} outcome */
const landing = ({ rule, destination_url: url, percent }) => h('div', 'landing',
  h('div', 'row tight',
    badge('good', rule === null ? 'The main destination' : `Rule ${rule + 1}`),
    percent < 100 && h('span', 'muted small', `${percent}% of such visits`)),
  h('code', {}, url));

/** @param {() => {long_url: string, rules: Schema<'Rule'>[]}} draft @returns {Reloadable} */
export function visitorTrial(draft) {
  const controls = {
    Country: select('country', [['', 'Unknown'], ...countries()]),
    Device: select('device', DEVICES, 'desktop'),
    System: select('os', [['', 'Other'], ...SYSTEMS]),
    Language: input('language', '', { placeholder: 'de' }),
    Referrer: input('referrer_host', '', { placeholder: 'example.com' }),
    Query: input('query', '', { placeholder: 'key=value' }),
    'Time, if not now': input('time', '', { type: 'datetime-local' }),
  };

  async function preview() {
    const link = draft();
    const isWhole = link.long_url && link.rules.every((rule) => rule.destination_url
      && [rule, ...rule.and ?? []].every((condition) => condition.match_value));
    if (!isWhole) return null;
    const visitor = Object.fromEntries(Object.values(controls).filter(({ value }) => value)
      .map(({ name, value }) => [name, name === 'time' ? fromLocalInput(value) : value]));
    return api('POST /rules/preview', {}, { ...link, visitor });
  }

  const result = remote(preview,
    (reply) => reply?.outcomes.map(landing)
      ?? h('p', 'muted', 'Fill in the destination and any rules to see it.'),
    (error) => h('p', 'muted', messageOf(error).replace(/^rules\[(\d+)\]/, (_, at) => `Rule ${+at + 1}`)));
  result.role = 'status';

  return Object.assign(card('Try a visitor', null,
    h('div', 'fields trial', Object.entries(controls).map(([label, control]) => field(label, control))),
    h('h3', {}, 'They land on'), result), { reload: result.reload });
}
