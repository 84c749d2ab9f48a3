// Numbers, times and names, as people read them.
import { h } from './dom.js';

export const DAY_MS = 86_400_000;
export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const numbers = new Intl.NumberFormat();
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const distances = new Intl.RelativeTimeFormat('en');
const regions = new Intl.DisplayNames('en', { type: 'region' });

/** @param {number | null | undefined} value A dash stands for one that is not known. */
export const number = (value) => (typeof value === 'number' ? numbers.format(value) : '–');

export const MEGABYTE = 1_000_000;

/** @param {number | null} bytes */
export function size(bytes) {
  if (bytes === null) return '–';
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${number(Math.round(10 * bytes / 1000 ** power) / 10)} ${units[power]}`;
}

/** @param {number} value @param {string} noun One whose plural ends in "s". */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = whole ? 100 * part / whole : 0;
  return share > 0 && share < 1 ? '<1%' : `${Math.round(share)}%`;
}

/** @param {string} time */
export const moment = (time) => moments.format(new Date(time));

/** "5 minutes ago" within a week, and otherwise the date. @param {string} time */
export function when(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  let text = dates.format(new Date(time));
  if (Math.abs(minutes) <= 1 && minutes < 1) text = 'just now';
  else if (Math.abs(minutes) < 60) text = distances.format(-minutes, 'minute');
  else if (Math.abs(minutes) < 1440) text = distances.format(-Math.trunc(minutes / 60), 'hour');
  else if (Math.abs(minutes) < 10_080) text = distances.format(-Math.trunc(minutes / 1440), 'day');
  return h('time', { datetime: time, title: moment(time) }, text);
}

/** For a datetime-local input. @param {string | null | undefined} time */
export function toLocalInput(time) {
  const date = new Date(time ?? '');
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** What no Date can hold is passed on, for the API to refuse. @param {string} value */
export const fromLocalInput = (value) => (value ? new Date(value).toJSON() ?? value : null);

/** Escapes of characters beyond ASCII, or of a keycap emoji. Others, such as %2F, keep their meaning. */
const ESCAPES = /(?:%[89a-f][\da-f]|%2[3a](?=(?:%ef%b8%8f)?%e2%83%a3))+/gi;
/** The places where an invisible character is part of an emoji, or of a word in Persian or an Indic script. */
const JOINERS = new RegExp([
  /(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|\ufe0f(?=\u20e3)/u,
  /(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d(?=\p{Extended_Pictographic})/u,
  /(?<=\u{1f3f4})[\u{e0030}-\u{e007a}]{3,7}\u{e007f}/u,
  /(?<=\p{M}|\p{Script=Arabic})(?:\u200c|\u200d)(?=\p{L})/u,
].map((each) => each.source).join('|'), 'gu');
const NOT_PLAIN = /[^\p{L}\p{N}\p{M}\p{Emoji}\p{Extended_Pictographic}]|\p{Default_Ignorable_Code_Point}/u;

/** @param {string} escapes */
function decodedIfPlain(escapes) {
  try {
    const text = decodeURIComponent(escapes);
    return NOT_PLAIN.test(text.replace(JOINERS, '')) ? escapes : text;
  } catch {
    return escapes;
  }
}

/**
 * A URL with its letters and emoji as they were typed. Spaces, controls and direction marks stay
 * escaped, and the host stays in ASCII, so that nothing can pass for another address.
 * @param {string} url
 */
export const readableUrl = (url) => url.replace(ESCAPES, decodedIfPlain);

/** A readable URL without its scheme. @param {string} url */
export const bare = (url) => readableUrl(url).replace(/^https?:\/\//, '');

/** @param {string} url */
export const hostOf = (url) => bare(url).replace(/^www\./, '').split(/[/?#]/)[0];

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} code Anything but two capitals comes back as it is. */
export const countryName = (code) => (/^[A-Z]{2}$/.test(code) && regions.of(code)) || code;
