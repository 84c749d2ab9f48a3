// The words for routing rules. Only the server matches them.
import { countryName, moment } from '../core/format.js';

/** @type {Record<Schema<'MatchKind'>, string>} */
export const KINDS = {
  country: 'Country is',
  device: 'Device is',
  os: 'System is',
  language: 'Language is',
  referrer_host: 'Referrer is',
  query: 'Query has',
  time: 'Time is',
  split: 'Share of visits',
};

/** @type {[string, string][]} */
export const DEVICES = [['mobile', 'Mobile'], ['tablet', 'Tablet'], ['desktop', 'Desktop']];

/** @type {[string, string][]} */
export const SYSTEMS = [['ios', 'iOS'], ['android', 'Android'], ['windows', 'Windows'],
  ['macos', 'macOS'], ['linux', 'Linux']];

/** Regions that browsers can name, but that no visitor is placed in. */
const NO_COUNTRIES = ['EU', 'EZ', 'QO', 'UN', 'XA', 'XB', 'ZZ'];

/** @type {[string, string][] | undefined} */
let knownCountries;

export function countries() {
  const letters = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
  knownCountries ??= letters.flatMap((first) => letters.map((second) => first + second))
    .filter((code) => countryName(code) !== code && !NO_COUNTRIES.includes(code)
      && new Intl.Locale(`und-${code}`).region === code)
    .map((code) => /** @type {[string, string]} */ ([code, countryName(code)]))
    .sort((a, b) => a[1].localeCompare(b[1]));
  return knownCountries;
}

/** As they are tried. @param {Schema<'Rule'>[]} rules */
export const inOrder = (rules) => rules.toSorted((a, b) => a.priority - b.priority);

/** @param {Schema<'Condition'>} condition */
function describeCondition({ match_kind: kind, match_value: value }) {
  if (kind === 'split') return `${value}% of visits`;
  if (kind === 'country') return `${KINDS.country} ${countryName(value)}`;
  if (kind === 'time') {
    const [from, until] = value.split('/');
    return [KINDS.time, from && `from ${moment(from)}`, until && `before ${moment(until)}`]
      .filter(Boolean).join(' ');
  }
  const named = ['device', 'os'].includes(kind) && new Map([...DEVICES, ...SYSTEMS]).get(value);
  return `${KINDS[kind]} ${named || value}`;
}

/** @param {Schema<'Rule'>} rule */
export const describeRule = (rule) => [rule, ...rule.and ?? []].map(describeCondition).join(' and ');
