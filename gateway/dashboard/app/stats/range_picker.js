// The days that stats cover, and whether they are shown by day or by hour.
import { h } from '../core/dom.js';
import { DAY_MS } from '../core/format.js';
import { remember } from '../core/location.js';
import { input, segments } from '../parts/field.js';
import { toast } from '../parts/toast.js';

/** @typedef {{from: string, to: string, interval: string}} Range Empty ends are left to the API. */

/** @type {[string, string][]} */
const PRESETS = [['2', '2 days'], ['7', '7 days'], ['30', '30 days'], ['90', '90 days'],
  ['all', 'All'], ['custom', 'Custom']];
const HOURLY_DAYS_MAX = 31;
const FIRST_YEAR = 1970;

/** @param {number} days */
export const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);

/**
 * A box whose `day` is a whole date or empty. What is half typed does not count: a browser reports
 * the year 2031 as 0002, 0020 and 0203 first.
 * @param {string} label @param {string | null} day @param {() => unknown} onChange
 */
function dayBox(label, day, onChange) {
  const element = input('', day, { type: 'date', 'aria-label': label, min: `${FIRST_YEAR}-01-01`, max: '9999-12-31',
    onchange: () => element.validity.valid && accept(),
    onblur() {
      if (element.validity.rangeUnderflow) toast(`${label} must be in ${FIRST_YEAR} or later.`, true);
      // A date that lacks a part has no value, and is cleared.
      if (!element.validity.valid) element.value = element.value && box.day;
      accept();
    } });
  const box = { element, day: '', set };
  /** @param {string} value */
  function set(value) {
    element.value = box.day = value;
  }
  function accept() {
    if (element.value === box.day) return;
    box.day = element.value;
    onChange();
  }
  set(element.validity.valid ? element.value : '');
  return box;
}

/** @param {URLSearchParams} query @param {() => unknown} onChange */
export function rangePicker(query, onChange) {
  let preset = PRESETS.find(([value]) => value === query.get('range'))?.[0] ?? '30';
  let wantsHours = query.get('by') === 'hour';
  const from = dayBox('First day', query.get('from'), changed);
  const to = dayBox('Last day', query.get('to'), changed);
  const custom = h('div', 'row tight dates', from.element, 'to', to.element);

  function days() {
    if (preset !== 'custom') return { from: preset === 'all' ? '' : daysAgo(Number(preset) - 1), to: '' };
    if (from.day <= (to.day || daysAgo(0))) return { from: from.day, to: to.day };
    return { from: to.day || from.day, to: from.day };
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
    if (value === 'custom' && preset !== 'custom' && !from.day && !to.day) {
      from.set(days().from);
      to.set(daysAgo(0));
    }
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
    const isCustom = preset === 'custom';
    remember({ range: preset, by: wantsHours && 'hour', from: isCustom && from.day, to: isCustom && to.day });
    onChange();
  }
  show();
  return { element: h('div', 'range', presets, custom, steps), read };
}
