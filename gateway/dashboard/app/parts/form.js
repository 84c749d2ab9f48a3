import { Problem } from '../core/api.js';
import { h, messageOf, newId } from '../core/dom.js';

/** The place of the field at fault, and what to say there.
 * @param {HTMLFormElement} element @param {unknown} error @returns {[Element | null, string]} */
function blame(element, error) {
  if (!(error instanceof Problem)) return [null, messageOf(error)];
  // "rules[2]: ..." names an item of a list.
  const [, item, detail] = /^(\w+\[\d+\]): (.*)/s.exec(error.message) ?? [];
  const name = item ?? error.field;
  const place = name ? element.querySelector(`[data-field="${CSS.escape(name)}"]`) : null;
  const label = place?.querySelector('label')?.textContent;
  const text = item && place ? detail : error.message;
  const isNamed = label && text.startsWith(`${name} `);
  return [place, messageOf(isNamed ? label + text.slice(name?.length) : text)];
}

/** @param {HTMLFormElement} element @param {unknown} error @returns {() => void} Removes it. */
function showError(element, error) {
  const [place, text] = blame(element, error);
  const message = h('p', { class: 'error', role: 'alert', id: newId() }, text);
  const control = place?.querySelector('input, select');
  if (place) place.append(message);
  else (element.querySelector('.form-actions') ?? element).prepend(message);
  place?.closest('details')?.setAttribute('open', '');
  if (control instanceof HTMLElement) {
    control.ariaInvalid = 'true';
    control.setAttribute('aria-errormessage', message.id);
    control.focus({ preventScroll: true });
  }
  message.scrollIntoView({ block: 'center' });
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
