// The one way to submit: once at a time, once for each change, with errors beside their fields.
import { Problem } from '../core/api.js';
import { h, messageOf, newId } from '../core/dom.js';
import { fromLocalInput, TIME_ZONE, toLocalInput } from '../core/format.js';
import { toast } from './toast.js';

/** The person has called the request off, so there is nothing to tell them. */
export class Cancelled extends Error {}

/** @typedef {{place?: Element | null, control?: HTMLElement, text: string}} Fault */

/** @param {HTMLFormElement} element @param {unknown} error @returns {Fault} */
function faultOf(element, error) {
  if (!(error instanceof Problem)) return { text: messageOf(error) };
  const place = element.querySelector(`[data-field="${CSS.escape(error.item ?? error.field ?? '')}"]`);
  if (!place) return { text: messageOf(error) };
  const controls = [...place.querySelectorAll('input'), ...place.querySelectorAll('select')];
  // An item of a list has many controls, of which the API names at most the kind.
  const name = error.code === 'invalid_url' ? 'destination_url' : /^(?:The )?(\w+)/.exec(error.detail)?.[1];
  const named = controls.filter((control) => control.name === name);
  const control = error.item ? named[0] : controls[0];
  const label = error.item ? undefined : control?.ariaLabel ?? control?.labels?.[0]?.textContent;
  return { place, control, text: messageOf(error.words(label ?? undefined)) };
}

/** A time that the clocks skip would be saved as an hour later.
 * @param {HTMLFormElement} element @returns {Fault | undefined} */
function skippedTime(element) {
  const control = [...element.querySelectorAll('input')].find(({ type, value }) => type === 'datetime-local'
    && /^(19[7-9]|[2-8]\d\d)\d-/.test(value) && toLocalInput(fromLocalInput(value)) !== value.slice(0, 16));
  return control && { place: control.closest('[data-field]'), control,
    text: `That time does not exist in ${TIME_ZONE}, because the clocks go forward then. Choose another.` };
}

/** @param {HTMLFormElement} element @param {Fault} fault @returns {() => void} Removes it. */
function showFault(element, { place, control, text }) {
  const message = h('p', { class: 'error', role: 'alert', id: newId() }, text);
  if (place) place.append(message);
  else (element.querySelector('.form-actions') ?? element).prepend(message);
  place?.closest('details')?.setAttribute('open', '');
  if (control) {
    control.ariaInvalid = 'true';
    control.setAttribute('aria-errormessage', message.id);
    control.focus({ preventScroll: true });
  }
  // In this order, so that the field stays in view if both do not fit.
  for (const part of [message, control?.closest('.field') ?? control]) part?.scrollIntoView({ block: 'nearest' });
  return () => {
    message.remove();
    control?.removeAttribute('aria-invalid');
    control?.removeAttribute('aria-errormessage');
  };
}

/**
 * What `submit` throws is shown beside the field at fault. Once it has worked, the form is sent
 * again only after a change.
 * @param {() => Promise<unknown>} submit @param {Child[]} content
 */
export function form(submit, ...content) {
  let clearError = () => {};
  let isSent = false;
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy || isSent) return;
    clearError();
    const skipped = skippedTime(element);
    if (skipped) {
      clearError = showFault(element, skipped);
      return;
    }
    element.ariaBusy = 'true';
    isSent = true;
    try {
      await submit();
    } catch (error) {
      isSent = false;
      if (!(error instanceof Cancelled)) report(error);
    }
    element.ariaBusy = null;
  }
  /** @param {unknown} error */
  function report(error) {
    if (element.isConnected) clearError = showFault(element, faultOf(element, error));
    else if (!(error instanceof Problem && error.status === 401)) toast(messageOf(error), true);
  }
  function oninput() {
    isSent = false;
    clearError();
  }
  const element = h('form', { class: 'stack', onsubmit, oninput }, content);
  return element;
}
