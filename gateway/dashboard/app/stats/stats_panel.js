// The stats of a link or of a tenant. They follow new clicks as those arrive.
import { Problem } from '../core/api.js';
import { fill, h } from '../core/dom.js';
import { capitalised, countryName, number, percent } from '../core/format.js';
import { throttled } from '../core/timing.js';
import { button } from '../parts/button.js';
import { emptyState } from '../parts/empty_state.js';
import { tiles } from '../parts/page.js';
import { failure, skeleton } from '../parts/remote.js';
import { breakdown } from './breakdown.js';
import { clickChart } from './click_chart.js';
import { liveClicks } from './live_clicks.js';
import { rangePicker } from './range_picker.js';

/** @typedef {import('./range_picker.js').Range} Range */

const REFRESH_MS = 2000;

/** @type {typeof failure} */
const statsFailure = (error, retry) => (error instanceof Problem && error.status === 503
  ? emptyState('chart', 'Stats are unavailable right now',
    'Links still work. Their clicks are kept, and will show here once analytics is back.',
    button('Try again', retry))
  : failure(error, retry));

/** @param {Schema<'Stats'>} stats */
const totals = (stats) => tiles([
  ['Human clicks', number(stats.human_clicks),
    stats.imported_clicks ? `and ${number(stats.imported_clicks)} imported, of any date` : 'Bots left out'],
  ['Unique visitors', number(stats.unique_estimate), 'Estimated, day by day'],
  ['Bot clicks', number(stats.bot_clicks),
    `${percent(stats.bot_clicks, stats.bot_clicks + stats.human_clicks)} of all clicks`],
]);

/**
 * @param {Visit} visit
 * @param {{load: (range: Range) => Promise<Schema<'Stats'>>, stream: Params, beside: Child,
 *   onRange?: (range: Range) => unknown}} source `beside` is shown next to the live clicks.
 *   `onRange` is called for each new range, and when the stats are back after a failure.
 */
export function statsPanel({ query, signal }, { load, stream, beside, onRange }) {
  const picker = rangePicker(query, changeRange);
  const figures = h('div', {});
  const chart = clickChart(signal);
  const countries = breakdown('Countries', countryName);
  const devices = breakdown('Devices', capitalised);
  const referrers = breakdown('Referrers', (host) => host);
  const whole = h('div', 'stack', figures, chart.element,
    h('div', 'columns three', countries.element, referrers.element, devices.element));
  const body = h('div', 'remote', skeleton());

  let latest = 0;
  let hasFailed = false;
  async function refresh() {
    if (signal.aborted) return;
    const turn = ++latest;
    try {
      const stats = await load(picker.read());
      if (turn !== latest) return;
      if (!whole.parentNode) fill(body, whole);
      if (hasFailed) onRange?.(picker.read());
      hasFailed = false;
      fill(figures, totals(stats));
      chart.show(stats);
      countries.show(stats.countries, stats.human_clicks);
      devices.show(stats.devices, stats.human_clicks);
      referrers.show(stats.referrers, stats.human_clicks);
    } catch (error) {
      if (turn !== latest) return;
      hasFailed = true;
      fill(body, statsFailure(error, changeRange));
    }
    body.ariaBusy = null;
  }
  function changeRange() {
    body.ariaBusy = 'true';
    hasFailed = false;
    onRange?.(picker.read());
    return refresh();
  }
  changeRange();

  return [picker.element, body,
    h('div', 'columns', beside, liveClicks(stream, signal, throttled(REFRESH_MS, refresh)))];
}
