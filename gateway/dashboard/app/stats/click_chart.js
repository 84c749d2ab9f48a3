// Human and bot clicks over time, as a chart and as a table.
import { fill, h } from '../core/dom.js';
import { count, number, TIME_ZONE } from '../core/format.js';
import { card } from '../parts/page.js';

/** @typedef {{tick: string, label: string, humans: number, bots: number, uniques: number}} Point */

/** @param {Schema<'Stats'>} stats @returns {Point[]} */
function pointsOf({ days, hours }) {
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = hours ? { hour: 'numeric', minute: '2-digit' } : { timeZone: 'UTC' };
  const year = (days?.length ?? 0) > 366 ? 'numeric' : undefined;
  const ticks = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', year, ...parts });
  const labels = new Intl.DateTimeFormat(undefined,
    { weekday: 'short', year: 'numeric', month: 'short', day: 'numeric', ...parts });
  const begun = hours?.filter((each) => Date.parse(each.hour) <= Date.now() || each.human_clicks);
  return (begun ?? days ?? []).map((period) => {
    const start = new Date('hour' in period ? period.hour : period.day);
    return { tick: ticks.format(start), label: labels.format(start) + (hours ? '' : ' (UTC)'),
      humans: period.human_clicks, bots: period.bot_clicks, uniques: period.unique_estimate };
  });
}

/** @param {string} name */
const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

/** @param {() => Point[]} points @returns {import('chart.js').ChartOptions<'bar'>} */
const options = (points) => ({
  animation: false,
  maintainAspectRatio: false,
  interaction: { mode: 'index', intersect: false },
  datasets: { bar: { borderRadius: 3, maxBarThickness: 40, categoryPercentage: 0.85 } },
  scales: {
    x: { stacked: true, grid: { display: false, borderColor: token('--line') },
      ticks: { color: token('--muted'), maxRotation: 0, autoSkipPadding: 32 } },
    y: { stacked: true, suggestedMax: 4, grid: { color: token('--line'), drawBorder: false, tickLength: 0 },
      ticks: { color: token('--muted'), precision: 0, maxTicksLimit: 5, padding: 8 } },
  },
  plugins: {
    legend: { display: false },
    tooltip: { padding: 10, boxPadding: 4, callbacks: {
      title: ([item]) => points()[item.dataIndex].label,
      footer: ([item]) => count(points()[item.dataIndex].uniques, 'unique visitor'),
    } },
  },
});

/** @param {Point[]} points */
const figures = (points) => h('table', 'figures',
  h('thead', {}, h('tr', {}, ['Time', 'Humans', 'Bots', 'Unique'].map((text) => h('th', {}, text)))),
  h('tbody', {}, points.toReversed().map(({ label, humans, bots, uniques }) => h('tr', {},
    [label, ...[humans, bots, uniques].map(number)].map((text) => h('td', {}, text))))));

/** @param {AbortSignal} signal */
export function clickChart(signal) {
  /** @type {Point[]} */
  let points = [];
  const canvas = h('canvas', { role: 'img' });
  const zone = h('span', {});
  const blank = h('p', 'chart-blank muted', 'No clicks in this range');
  const rows = h('div', { class: 'scroller', tabindex: 0, role: 'group', 'aria-label': 'Clicks' });
  const disclosure = h('details', { class: 'small', ontoggle: draw },
    h('summary', {}, 'Show as a table'), rows);
  const element = card('Clicks over time',
    h('div', 'row', h('span', 'key humans', 'Humans'), h('span', 'key bots', 'Bots'), '·', zone),
    h('div', 'chart', canvas, blank), disclosure);

  Chart.defaults.font.family = token('--font');
  const chart = new Chart(canvas, { type: 'bar', data: { datasets: [] }, options: options(() => points) });
  function draw() {
    if (signal.aborted) return;
    chart.options = options(() => points);
    chart.data.labels = points.map((point) => point.tick);
    chart.data.datasets = [
      { label: 'Humans', data: points.map((each) => each.humans), backgroundColor: token('--humans') },
      { label: 'Bots', data: points.map((each) => each.bots), backgroundColor: token('--bots') }];
    chart.update();
    fill(rows, disclosure.open && figures(points));
  }
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw, { signal });
  signal.addEventListener('abort', () => chart.destroy());

  /** @param {Schema<'Stats'>} stats */
  function show(stats) {
    points = pointsOf(stats);
    zone.textContent = stats.hours ? `Hours in your time zone, ${TIME_ZONE}` : 'Days in UTC';
    blank.hidden = points.some((point) => point.humans + point.bots > 0);
    canvas.ariaLabel = `Chart of clicks from ${stats.from} to ${stats.to}. A table follows.`;
    draw();
  }
  return { element, show };
}
