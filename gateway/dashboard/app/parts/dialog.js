import { h, newId } from '../core/dom.js';
import { button, iconButton, submitButton } from './button.js';
import { form } from './form.js';

/** @param {string} title @param {Child[]} content */
export function openDialog(title, ...content) {
  const heading = h('h2', { id: newId() }, title);
  /** @type {HTMLDialogElement} */
  const dialog = h('dialog', { 'aria-labelledby': heading.id, onclose: () => dialog.remove() },
    h('div', 'stack', heading, content), iconButton('close', 'Close', () => dialog.close()));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks before doing something, and stays open with the error if that fails.
 * @template T
 * @param {{title: string, verb: string, isDangerous?: boolean, act: () => Promise<T>,
 *   done: (result: T) => unknown}} question
 * @param {Child[]} content
 */
export function ask({ title, verb, isDangerous, act, done }, ...content) {
  async function submit() {
    const result = await act();
    dialog.close();
    done(result);
  }
  const dialog = openDialog(title, form(submit, content, h('div', 'form-actions',
    button('Cancel', () => dialog.close()), submitButton(verb, isDangerous ? 'danger' : 'primary'))));
}
