// Parts of a page that come from the API. Each loads, fails and is tried again by itself.
import { Problem } from '../core/api.js';
import { fill, h, messageOf } from '../core/dom.js';
import { button } from './button.js';
import { emptyState } from './empty_state.js';

/** @param {unknown} error @param {() => unknown} retry */
export function failure(error, retry) {
  const isGone = error instanceof Problem && [404, 410].includes(error.status);
  return isGone ? emptyState('search', 'Not found', messageOf(error))
    : emptyState('alert', 'This could not be loaded', messageOf(error), button('Try again', retry));
}

export const skeleton = () => h('div', 'skeleton', h('span', {}), h('span', {}), h('span', {}));

/**
 * What was shown stays while it reloads. Of overlapping loads, the latest wins.
 * @template T
 * @param {() => Promise<T>} load @param {(data: T) => Child} render
 * @param {typeof failure} [renderFailure]
 * @returns {Reloadable}
 */
export function remote(load, render, renderFailure = failure) {
  const element = h('div', 'stack remote', skeleton());
  let latest = 0;
  async function reload() {
    const turn = ++latest;
    element.ariaBusy = 'true';
    try {
      const data = await load();
      if (turn === latest) fill(element, render(data));
    } catch (error) {
      if (turn === latest) fill(element, renderFailure(error, reload));
    }
    if (turn === latest) element.ariaBusy = null;
  }
  reload();
  return Object.assign(element, { reload });
}
