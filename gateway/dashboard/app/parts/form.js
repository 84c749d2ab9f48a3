import { Problem } from '../core/api.js';
import { h, messageOf, newId } from '../core/dom.js';

/** The place and the control at fault, and what to say there.
 * @param {HTMLFormElement} element @param {unknown} error */
function blame(element, error) {
  if (!(error instanceof Problem)) return { text: messageOf(error) };
  // "rules[2]: ..." names an item of a list, whose controls have no errors of their own.
  const [, item, itemText] = /^(\w+\[\d+\]): (.*)/s.exec(error.message) ?? [];
  const place = element.querySelector(`[data-field="${CSS.escape(item ?? error.field ?? '')}"]`);
  if (!place) return { text: messageOf(error) };
  const text = itemText ?? error.message;
  const controls = [...place.querySelectorAll('input'), ...place.querySelectorAll('select')];
  const named = controls.find((control) => text.startsWith(`${control.name} `));
  const label = named?.ariaLabel ?? named?.labels?.[0]?.textContent;
  return { place, control: item ? named : named ?? controls[0],
    text: messageOf(named && label ? label + text.slice(named.name.length) : text) };
}

/** @param {HTMLFormElement} element @param {unknown} error @returns {() => void} Removes it. */
function showError(element, error) {
  const { place, control, text } = blame(element, error);
  const message = h('p', { class: 'error', role: 'alert', id: newId() }, text);
  if (place) place.append(message);
  else (element.querySelector('.form-actions') ?? element).prepend(message);
  place?.closest('details')?.setAttribute('open', '');
  if (control) {
    control.ariaInvalid = 'true';
    control.setAttribute('aria-errormessage', message.id);
    control.focus({ preventScroll: true });
  }
  message.scrollIntoView({ block: 'nearest' });
  return () => {
    message.remove();
    control?.removeAttribute('aria-invalid');
    control?.removeAttribute('aria-errormessage');
  };
}

/**
 * A form that is sent once at a time. What `submit` throws is shown beside the field at fault.
 * @param {() => Promise<unknown>} submit @param {Child[]} content
 */
export function form(submit, ...content) {
  let clearError = () => {};
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    clearError();
    element.ariaBusy = 'true';
    try {
      await submit();
    } catch (error) {
      clearError = showError(element, error);
    }
    element.ariaBusy = null;
  }
  const element = h('form', { class: 'stack', onsubmit, oninput: () => clearError() }, content);
  return element;
}
