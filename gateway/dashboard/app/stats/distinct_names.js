// Long names that are cut to fit, in such a way that what tells them apart stays in view.
import { h } from '../core/dom.js';

/** A name of this many characters fits any card. */
const ALWAYS_FITS = 20;
/** A part keeps about this many characters when it is cut; see `.name-parts` in the styles. */
const PART_KEEPS = 8;
/** A part starts with its word if that begins at most this far before the difference. */
const WORD_REACH = 4;

/** @param {string[]} letters @param {string[]} other */
function startOfDifference(letters, other) {
  const at = letters.findIndex((letter, index) => letter !== other[index]);
  if (at < 0) return 0;
  const wordStart = letters.slice(0, at).findLastIndex((letter) => /[-./_]/.test(letter)) + 1;
  return at - wordStart <= WORD_REACH ? wordStart : at;
}

/**
 * A name in parts, each of which starts where it departs from another name and is cut at its own end.
 * @param {string} name @param {string[]} names All that are shown together.
 */
export function distinctName(name, names) {
  const letters = [...name];
  const starts = [0];
  if (letters.length > ALWAYS_FITS) {
    for (const at of names.map((other) => startOfDifference(letters, [...other])).sort((a, b) => a - b)) {
      if (at - (starts.at(-1) ?? 0) > WORD_REACH) starts.push(at);
    }
  }
  if (starts.length === 1) return h('span', { class: 'clip', title: name }, name);
  return h('span', { class: 'name-parts', title: name }, starts.map((start, at) => {
    const part = letters.slice(start, starts[at + 1]);
    return h('span', part.length > PART_KEEPS ? 'clip' : '', part.join(''));
  }));
}
