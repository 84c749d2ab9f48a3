// A list of tags. Enter ends one, so a tag can hold any character, a comma too.
import { fill, h } from '../core/dom.js';
import { iconButton } from './button.js';
import { field, input } from './field.js';

/** @param {string} label @param {string} name @param {string[]} initial */
export function tagInput(label, name, initial) {
  let tags = initial;
  const list = h('div', 'row tight chosen-tags');
  const box = input(name, '', { enterkeyhint: 'enter' });
  /** A tag that is typed but not yet ended counts too. */
  const read = () => [...new Set([...tags, box.value.trim()])].filter(Boolean);

  /** @param {string[]} changed */
  function change(changed) {
    tags = changed;
    show();
    box.focus();
    box.dispatchEvent(new Event('input', { bubbles: true }));
  }
  function show() {
    fill(list, tags.map((tag) => h('span', 'tag', tag,
      iconButton('close', `Remove the tag ${tag}`, () => change(tags.filter((each) => each !== tag))))));
  }
  box.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.isComposing || !box.value) return;
    event.preventDefault();
    const all = read();
    box.value = '';
    change(all);
  });
  show();
  const element = field(label, box, 'Press Enter after each');
  element.append(list);
  return { element, read };
}
