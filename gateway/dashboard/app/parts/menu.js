import { h, newId } from '../core/dom.js';
import { iconButton } from './button.js';

/** A button that opens further ones. @param {string} label @param {(HTMLElement | false)[]} items */
export function menu(label, items) {
  if (!items.some(Boolean)) return null;
  const list = h('div', { class: 'menu', popover: 'auto', id: newId() }, items);
  const opener = iconButton('more', label, () => {});
  opener.setAttribute('popovertarget', list.id);
  // On the way down, so that a dialog which an item opens returns the focus to the opener.
  list.addEventListener('click', () => list.hidePopover(), { capture: true });
  list.addEventListener('beforetoggle', () => {
    const { bottom, right } = opener.getBoundingClientRect();
    list.style.top = `${bottom + scrollY + 4}px`;
    list.style.right = `${document.documentElement.clientWidth - right}px`;
  });
  return [opener, list];
}
