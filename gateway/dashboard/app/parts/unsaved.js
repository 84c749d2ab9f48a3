// Asks before a page is left with edits that have not been saved.
import { h } from '../core/dom.js';
import { button } from './button.js';
import { closeDialogs, openDialog } from './dialog.js';

const never = () => false;
let isEdited = never;
let discardDraft = () => {};

export const hasUnsaved = () => isEdited();

function forgetUnsaved() {
  isEdited = never;
}

/** @param {() => boolean} test @param {() => void} onDiscard
 * @param {AbortSignal} left Aborts when the view is left. */
export function guardUnsaved(test, onDiscard, left) {
  if (left.aborted) return;
  isEdited = test;
  discardDraft = onDiscard;
  left.addEventListener('abort', forgetUnsaved);
  addEventListener('beforeunload', (event) => hasUnsaved() && event.preventDefault(), { signal: left });
}

/** At once if nothing would be lost, and otherwise when the person agrees.
 * @param {() => unknown} leave */
export function leaveSafely(leave) {
  if (!hasUnsaved()) return leave();
  closeDialogs();
  function discard() {
    discardDraft();
    forgetUnsaved();
    dialog.close();
    return leave();
  }
  const dialog = openDialog('Leave without saving?', h('p', {}, 'Your changes will be lost.'),
    h('div', 'form-actions', button('Keep editing', () => dialog.close()),
      button('Discard', discard, { look: 'danger' })));
}
