import { fill, h } from '../core/dom.js';
import { button } from './button.js';
import { remote } from './remote.js';

/**
 * A list of the API's, with a button for its next page.
 * @template {{next_cursor: string | null}} Page
 * @template Item
 * @param {{load: (cursor: string | null) => Promise<Page>, items: (page: Page) => Item[],
 *   render: (items: Item[]) => Child, empty: () => Child}} list
 */
export function paged({ load, items, render, empty }) {
  return remote(() => load(null), (first) => {
    const element = h('div', 'stack');
    /** @param {Item[]} all @param {string | null} cursor */
    function show(all, cursor) {
      async function more() {
        const page = await load(cursor);
        show([...all, ...items(page)], page.next_cursor);
      }
      // A long search can answer with nothing yet, and a cursor to go on from.
      fill(element, all.length > 0 ? render(all) : !cursor && empty(),
        cursor && h('div', 'more', button(all.length ? 'Show more' : 'Nothing yet: look further', more)));
    }
    show(items(first), first.next_cursor);
    return element;
  });
}
