// Keeps a page's figures in step: all are asked for at once, for one range, and drawn at once.
import { throttled } from '../core/timing.js';
import { daysAgo } from './range_picker.js';

/** @typedef {import('./range_picker.js').Range} Range */
/** @typedef {(range: Range) => Promise<() => unknown>} Source Loads, and gives the way to draw the result. */

/** The least time between two refreshes that clicks cause. */
const REST_MS = 2000;
/** Not every change comes with a click, and the stream may be unavailable. */
const IDLE_MS = 30_000;
const AFTER_FAILURE_MS = 5000;
const TICK_MS = 1000;

/**
 * One request of a page, and the cards that show its answer. They are drawn again only when the
 * answer or the range has changed, so that a refresh disturbs nobody who is reading or selecting.
 * @template T
 * @param {(range: Range) => Promise<T>} load @param {(data: T) => unknown} show
 * @param {(error: unknown) => unknown} showFailure
 * @returns {Source} Its drawing returns whether the request failed.
 */
export function source(load, show, showFailure) {
  let drawn = '';
  /** @param {unknown} content @param {() => unknown} draw */
  function drawOnce(content, draw) {
    // The hour is part of it because a chart by hour grows without any click.
    const text = JSON.stringify([content, location.hash, new Date().getUTCHours()]);
    if (text !== drawn) draw();
    drawn = text;
  }
  return (range) => load(range).then(
    (data) => () => drawOnce(data, () => show(data)),
    (error) => () => {
      drawOnce(String(error), () => showFailure(error));
      return true;
    });
}

/**
 * Refreshes the sources until `signal` aborts: when asked to, at UTC midnight, and every so often.
 * @param {Source[]} sources @param {() => Range} readRange @param {AbortSignal} signal
 * @param {() => unknown} onDrawn
 */
export function refresher(sources, readRange, signal, onDrawn) {
  let latest = 0;
  let dueAt = Infinity;
  let day = '';
  async function now() {
    if (signal.aborted) return;
    const turn = ++latest;
    const range = readRange();
    dueAt = Infinity;
    day = daysAgo(0);
    const drawings = await Promise.all(sources.map((each) => each(range)));
    if (turn !== latest || signal.aborted) return;
    const hasFailed = drawings.map((draw) => draw()).includes(true);
    dueAt = Date.now() + (hasFailed ? AFTER_FAILURE_MS : IDLE_MS);
    onDrawn();
  }

  /** @type {Promise<void> | undefined} */
  let running;
  const refresh = () => (running = now());
  // It waits for a refresh that is under way, whose answers it would otherwise discard.
  const soon = throttled(REST_MS, async () => {
    await running;
    if (!document.hidden) await refresh();
  });
  // A clock is looked at, as one long timer would run late after the computer has slept.
  const ticker = setInterval(() => (Date.now() >= dueAt || day !== daysAgo(0)) && soon(), TICK_MS);
  signal.addEventListener('abort', () => clearInterval(ticker));
  return { refresh, soon };
}
