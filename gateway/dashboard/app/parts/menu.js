import { h, newId } from '../core/dom.js';
import { iconButton } from './button.js';

const ROOM_NEEDED_PX = 240;

/** A button that opens further ones. @param {string} label @param {(HTMLElement | false)[]} items */
export function menu(label, items) {
  if (!items.some(Boolean)) return null;
  const list = h('div', { class: 'menu', popover: 'auto', id: newId() }, items);
  const opener = iconButton('more', label, () => {});
  opener.setAttribute('popovertarget', list.id);
  // On the way down, so that a dialog which an item opens returns the focus to the opener.
  list.addEventListener('click', () => list.hidePopover(), { capture: true });
  list.addEventListener('beforetoggle', () => {
    const { top, bottom, right } = opener.getBoundingClientRect();
    // It has no size before it shows, so it is given room for a long one.
    const opensUp = innerHeight - bottom < Math.min(top, ROOM_NEEDED_PX);
    list.style.top = `${scrollY + (opensUp ? top - 4 : bottom + 4)}px`;
    list.style.translate = opensUp ? '0 -100%' : '';
    list.style.right = `${document.documentElement.clientWidth - right}px`;
  });
  return [opener, list];
}
