import { h, messageOf } from '../core/dom.js';
import { Cancelled } from './form.js';
import { icon } from './icon.js';
import { toast } from './toast.js';

/** @typedef {import('./icon.js').IconName} IconName */

/**
 * A button that ignores presses while its action runs, and tells of the action's failure.
 * @param {Child} label @param {() => unknown} action
 * @param {{look?: string, symbol?: IconName}} [options]
 */
export function button(label, action, { look = '', symbol } = {}) {
  let isRunning = false;
  /** @type {HTMLElement | undefined} */
  let lastFailure;
  async function onclick() {
    if (isRunning) return;
    lastFailure?.remove();
    isRunning = true;
    try {
      await action();
    } catch (error) {
      if (!(error instanceof Cancelled)) lastFailure = toast(messageOf(error), true);
    }
    isRunning = false;
  }
  return h('button', { type: 'button', class: `button ${look}`, onclick },
    symbol && icon(symbol), label);
}

/** @param {IconName} symbol @param {string} label @param {() => unknown} action */
export function iconButton(symbol, label, action) {
  const element = button(null, action, { look: 'quiet square', symbol });
  element.ariaLabel = element.title = label;
  return element;
}

/** @param {string} label @param {string} [look] */
export const submitButton = (label, look = 'primary') => h('button', `button ${look}`, label);
