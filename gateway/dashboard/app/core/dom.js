// Building elements. Strings only ever become text nodes and attribute values, never markup.

/** @typedef {Record<string, string | number | boolean | null | undefined
 *   | ((event: never) => unknown)>} Attributes */

/** @param {Child} child @returns {(Node | string)[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [String(child)] : [];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes A string is the class. `onclick` and its like listen.
 * @param {Child[]} children
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  const all = typeof attributes === 'string' ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (typeof value === 'function') {
      element.addEventListener(name.slice('on'.length), /** @type {EventListener} */ (value));
    } else if (value || value === 0 || value === '') {
      element.setAttribute(name, value === true ? '' : String(value));
    }
  }
  element.append(...nodesOf(children));
  return element;
}

/** @param {Element} parent */
const controlsIn = (parent) => [...parent.querySelectorAll('a[href], button, input, select')]
  .filter((control) => control instanceof HTMLElement)
  .filter((control) => control.offsetParent !== null && !control.matches(':disabled'));

/**
 * Replaces an element's content. Someone who was in it by keyboard keeps their place.
 * @param {Element} parent @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const place = parent.contains(focused)
    ? controlsIn(parent).findIndex((control) => control === focused) : -1;
  parent.replaceChildren(...nodesOf(children));
  if (place < 0) return;
  const controls = controlsIn(parent);
  (controls[place] ?? controls.at(-1) ?? parent.closest('main'))?.focus({ preventScroll: true });
}

/** @param {string} id Of an element that the page's HTML has. */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

let idCount = 0;
export const newId = () => `id-${++idCount}`;

/** The API's details start in lower case and have no full stop. @param {unknown} error */
export function messageOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase())
    .replace(/(?<=[^.?!])$/, '.');
}
