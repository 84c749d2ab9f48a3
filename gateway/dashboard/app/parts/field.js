// Labelled controls. `form.js` puts the API's errors beside the one that bears the field's name.
import { h, newId } from '../core/dom.js';

/** @typedef {import('../core/dom.js').Attributes} Attributes */

/** @param {string} name @param {string | number | null} [value] @param {Attributes} [more] */
export const input = (name, value, more = {}) => (
  h('input', { name, value, autocomplete: 'off', ...more }));

/** Not type=url, which would refuse "example.com/page".
 * @param {string} name @param {string | null} [value] @param {Attributes} [more] */
export const urlInput = (name, value, more = {}) => input(name, value, {
  inputmode: 'url', autocapitalize: 'off', spellcheck: 'false', placeholder: 'https://', ...more });

/** @param {string} name @param {number | null} [value] */
export const limitInput = (name, value) => (
  input(name, value, { type: 'number', min: 0, placeholder: 'Unlimited' }));

/** @param {HTMLInputElement} control */
export const numberIn = (control) => (control.value ? Number(control.value) : null);

/**
 * @param {string} name @param {[value: string, label: string][]} choices
 * @param {string | null} [chosen] One that is not among the choices is added to them.
 * @param {Attributes} [more]
 */
export function select(name, choices, chosen, more = {}) {
  const isMissing = chosen && !choices.some(([value]) => value === chosen);
  return h('select', { name, ...more }, [...choices, ...isMissing ? [[chosen, chosen]] : []]
    .map(([value, label]) => h('option', { value, selected: value === chosen }, label)));
}

/** @param {string} label @param {HTMLInputElement | HTMLSelectElement} control @param {Child} [hint] */
export function field(label, control, hint) {
  control.id = newId();
  if (hint) control.setAttribute('aria-describedby', `${control.id}-hint`);
  return h('div', { class: 'field', 'data-field': control.name },
    h('label', { for: control.id }, label), control,
    hint && h('p', { class: 'hint', id: `${control.id}-hint` }, hint));
}

/** @param {string} name @param {boolean} [checked] */
export const checkbox = (name, checked) => h('input', { type: 'checkbox', name, checked });

/** @param {string} label @param {HTMLInputElement} control @param {Child} [hint] */
export const checkField = (label, control, hint) => h('div', { 'data-field': control.name },
  h('label', 'check', control, h('span', {}, label, hint && h('span', 'hint', hint))));

/**
 * A row of buttons of which one is pressed.
 * @param {string} label @param {[value: string, label: string][]} choices @param {string} chosen
 * @param {(value: string) => unknown} onChoice
 */
export function segments(label, choices, chosen, onChoice) {
  const buttons = choices.map(([value, text]) => h('button', { type: 'button', value, onclick() {
    choose(value);
    onChoice(value);
  } }, text));
  /** @param {string} value */
  function choose(value) {
    for (const each of buttons) each.ariaPressed = String(each.value === value);
  }
  choose(chosen);
  return Object.assign(h('div', { class: 'segments', role: 'group', 'aria-label': label }, buttons),
    { choose });
}
