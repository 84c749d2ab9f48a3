import { fill, h } from '../../core/dom.js';
import { fromLocalInput, toLocalInput } from '../../core/format.js';
import { input, select } from '../../parts/field.js';
import { countries, DEVICES, KINDS, SYSTEMS } from '../rules.js';

/** @typedef {Schema<'Condition'>} Condition */

/** The controls for a condition's value, which write to it. @param {Condition} condition */
function valueControls(condition) {
  const { match_kind: kind, match_value: value } = condition;
  if (kind === 'time') {
    const ends = value.includes('/') ? value.split('/') : ['', ''];
    return ['From', 'Until'].map((label, at) => {
      const control = input('match_value', toLocalInput(ends[at]),
        { type: 'datetime-local', 'aria-label': label, title: label });
      control.addEventListener('input', () => {
        ends[at] = fromLocalInput(control.value) ?? '';
        condition.match_value = ends.join('/');
      });
      return h('span', 'period-end', h('span', 'muted', label.toLowerCase()), control);
    });
  }
  const common = { 'aria-label': 'Value', required: true };
  /** @param {[string, string][]} choices */
  const oneOf = (choices) => select('match_value', [['', 'Choose…'], ...choices], value, common);
  /** @param {string} placeholder */
  const text = (placeholder) => input('match_value', value, { ...common, placeholder });
  const control = {
    country: () => oneOf(countries()),
    device: () => oneOf(DEVICES),
    os: () => oneOf(SYSTEMS),
    language: () => text('de or pt-BR'),
    referrer_host: () => text('news.example.com'),
    query: () => text('key or key=value'),
    split: () => input('match_value', value, { ...common, type: 'number', step: 'any', placeholder: '50' }),
  }[kind]();
  control.addEventListener('input', () => { condition.match_value = control.value; });
  return [control, kind === 'split' && h('span', 'muted', '%')];
}

/** @param {Condition} condition Changed in place. @param {string} word @param {Child} remover */
export function conditionRow(condition, word, remover) {
  const value = h('div', 'condition-value', valueControls(condition));
  const kind = select('match_kind', Object.entries(KINDS), condition.match_kind,
    { 'aria-label': 'Condition' });
  kind.addEventListener('input', () => {
    Object.assign(condition, { match_kind: kind.value, match_value: '' });
    fill(value, valueControls(condition));
  });
  return h('div', 'rule-line', h('span', 'rule-word', word), kind, value, remover);
}
