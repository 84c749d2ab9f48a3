// An ordered list of rules. The order on the screen is their priority.
import { fill, h } from '../../core/dom.js';
import { button, iconButton } from '../../parts/button.js';
import { urlInput } from '../../parts/field.js';
import { inOrder } from '../rules.js';
import { conditionRow } from './condition_row.js';

const RULES_MAX = 32;
const CONDITIONS_MAX = 8;

/** @typedef {{conditions: Schema<'Condition'>[], destination: string}} Draft */

/** @returns {Schema<'Condition'>} */
const newCondition = () => ({ match_kind: 'device', match_value: '' });

/** Any change raises an `input` event on the element. @param {Schema<'Rule'>[]} rules */
export function ruleBuilder(rules) {
  /** @type {Draft[]} */
  const drafts = inOrder(rules).map((rule) => ({
    conditions: [rule, ...rule.and ?? []]
      .map(({ match_kind, match_value }) => ({ match_kind, match_value })),
    destination: rule.destination_url,
  }));
  const element = h('div', { class: 'stack', 'data-field': 'rules' });

  /** @param {() => unknown} change @param {number} [focusOn] The rule to go on in. */
  const changing = (change, focusOn) => () => {
    change();
    show();
    element.dispatchEvent(new Event('input', { bubbles: true }));
    if (focusOn === undefined) return;
    [...element.children[focusOn].querySelectorAll('select')]
      .findLast((control) => control.name === 'match_kind')?.focus();
  };

  /** @param {number} from @param {number} to */
  const mover = (from, to) => to in drafts && iconButton(to < from ? 'up' : 'down',
    `Move rule ${from + 1} ${to < from ? 'up' : 'down'}`,
    changing(() => drafts.splice(to, 0, ...drafts.splice(from, 1)), to));

  /** @param {Draft} draft @param {number} at */
  function ruleBox(draft, at) {
    const { conditions } = draft;
    const destination = urlInput('destination_url', draft.destination,
      { 'aria-label': 'Destination', required: true });
    destination.addEventListener('input', () => { draft.destination = destination.value; });
    return h('div', { class: 'rule', role: 'group', 'aria-label': `Rule ${at + 1}`,
      'data-field': `rules[${at}]` },
    h('div', 'row tight', h('strong', 'grow', `Rule ${at + 1}`),
      conditions.length < CONDITIONS_MAX && button('Condition',
        changing(() => conditions.push(newCondition()), at), { look: 'quiet', symbol: 'plus' }),
      mover(at, at - 1), mover(at, at + 1),
      iconButton('trash', `Remove rule ${at + 1}`, changing(() => drafts.splice(at, 1)))),
    conditions.map((condition, place) => conditionRow(condition, place ? 'and' : 'If',
      conditions.length > 1
        && iconButton('close', 'Remove this condition', changing(() => conditions.splice(place, 1))))),
    h('div', 'rule-line', h('span', 'rule-word', 'go to'), destination));
  }

  function show() {
    const add = changing(() => drafts.push({ conditions: [newCondition()], destination: '' }),
      drafts.length);
    fill(element, drafts.map(ruleBox),
      drafts.length < RULES_MAX && h('div', {}, button('Add a rule', add, { symbol: 'plus' })));
  }
  show();

  /** @returns {Schema<'Rule'>[]} */
  const read = () => drafts.map(({ conditions: [first, ...and], destination }, at) => (
    structuredClone({ ...first, and, destination_url: destination, priority: at + 1 })));
  return { element, read };
}
