// What an import did, or would do.
import { h } from '../core/dom.js';
import { bare, number } from '../core/format.js';
import { badge, notice } from '../parts/notice.js';
import { facts, tiles } from '../parts/page.js';
import { table, twoLines } from '../parts/table.js';

const REJECTIONS_SHOWN = 100;

/** @param {Reply<'POST /imports'>} report */
export function importReport(report) {
  const { layout, samples, dry_run: isPreview } = report;
  const rejected = report.rejected.slice(0, REJECTIONS_SHOWN);
  return [
    tiles([
      [isPreview ? 'To be made' : 'Made', number(report.created)],
      ['Already here', number(report.unchanged), report.skipped > 0 && `and ${number(report.skipped)} skipped`],
      ['Rejected', number(report.rejected_count)],
    ]),
    report.notes.map((note) => notice('warn', note)),
    isPreview && facts([
      ['Read as', `${layout.name}, ${layout.format}, ${layout.encoding}`],
      ['Columns used', Object.values(layout.columns).join(', ')],
      ['Columns ignored', layout.ignored_columns.join(', ')],
    ]),
    isPreview && samples.length > 0 && [h('h3', {}, 'The first links'), table(samples, [
      ['Short link', (link) => twoLines(link.short_code ? bare(link.short_url) : 'A new code', link.title)],
      ['Destination', (link) => h('span', { class: 'clamp', title: link.long_url }, link.long_url)],
      ['Clicks', (link) => number(link.imported_clicks), 'number'],
      ['Outcome', (link) => (link.outcome === 'created' ? badge('good', 'New') : badge('', 'Already here'))],
    ])],
    rejected.length > 0 && [
      h('h3', {}, rejected.length < report.rejected_count
        ? `The first ${rejected.length} rejected rows` : 'Rejected rows'),
      table(rejected, [['Row', (row) => h('strong', 'nowrap', `Line ${number(row.line)}`)],
        ['Reason', (row) => row.reason]])],
  ];
}
