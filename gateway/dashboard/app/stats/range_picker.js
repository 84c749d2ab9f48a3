// The days that stats cover, and whether they are shown by day or by hour.
import { h } from '../core/dom.js';
import { DAY_MS } from '../core/format.js';
import { remember } from '../core/location.js';
import { input, segments } from '../parts/field.js';

/** @typedef {{from: string, to: string, interval: string}} Range Empty ends are left to the API. */

/** @type {[string, string][]} */
const PRESETS = [['2', '2 days'], ['7', '7 days'], ['30', '30 days'], ['90', '90 days'],
  ['all', 'All'], ['custom', 'Custom']];
const HOURLY_DAYS_MAX = 31;

/** @param {number} days */
const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);

/** @param {URLSearchParams} query @param {() => unknown} onChange */
export function rangePicker(query, onChange) {
  let preset = PRESETS.find(([value]) => value === query.get('range'))?.[0] ?? '30';
  let wantsHours = query.get('by') === 'hour';
  const from = input('from', query.get('from') ?? daysAgo(29), { type: 'date', 'aria-label': 'First day' });
  const to = input('to', query.get('to') ?? daysAgo(0), { type: 'date', 'aria-label': 'Last day' });
  const custom = h('div', { class: 'row tight dates', onchange: changed }, from, 'to', to);

  function days() {
    if (preset === 'custom') {
      const isReversed = to.value && from.value > to.value;
      return isReversed ? { from: to.value, to: from.value } : { from: from.value, to: to.value };
    }
    return { from: preset === 'all' ? '' : daysAgo(Number(preset) - 1), to: '' };
  }
  const allowsHours = () => (
    Date.parse(days().to || daysAgo(0)) - Date.parse(days().from) < HOURLY_DAYS_MAX * DAY_MS);
  /** @returns {Range} */
  const read = () => ({ ...days(), interval: wantsHours && allowsHours() ? 'hour' : 'day' });

  const steps = segments('Step', [['hour', 'Hours'], ['day', 'Days']], '', (value) => {
    wantsHours = value === 'hour';
    changed();
  });
  const presets = segments('Range', PRESETS, preset, (value) => {
    preset = value;
    wantsHours = value === '2';
    changed();
  });

  function show() {
    custom.hidden = preset !== 'custom';
    steps.hidden = !allowsHours();
    steps.choose(read().interval);
  }
  function changed() {
    show();
    remember({ range: preset, by: wantsHours ? 'hour' : '',
      ...preset === 'custom' ? days() : { from: '', to: '' } });
    onChange();
  }
  show();
  return { element: h('div', 'range', presets, custom, steps), read };
}
