import { h, newId } from '../core/dom.js';
import { keepControls } from '../core/drafts.js';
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

const INTERRUPTED = 'interrupted';

/** For when the page is replaced. What was typed in them is kept for the next time. */
export const closeDialogs = () => document.querySelectorAll('dialog').forEach((each) => each.close(INTERRUPTED));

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
    draft.discard();
    dialog.close();
    done(result);
  }
  const element = form(submit, content, h('div', 'form-actions',
    button('Cancel', () => dialog.close()), submitButton(verb, isDangerous ? 'danger' : 'primary')));
  const draft = keepControls(element, title + element.textContent);
  const dialog = openDialog(title, element);
  dialog.addEventListener('close', () => dialog.returnValue === INTERRUPTED || draft.discard());
}
