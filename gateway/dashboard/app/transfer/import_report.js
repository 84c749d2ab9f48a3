// What an import did, or would do.
import { h } from '../core/dom.js';
import { bare, count, number } from '../core/format.js';
import { button } from '../parts/button.js';
import { badge, notice } from '../parts/notice.js';
import { facts, tiles } from '../parts/page.js';
import { table, twoLines } from '../parts/table.js';
import { saveFile } from './save_file.js';

const REJECTIONS_SHOWN = 100;

/** @param {Reply<'POST /imports'>} report @param {string} name
 * @returns {['good' | 'warn' | 'bad', string]} */
export function summaryOf({ created, unchanged, rejected_count: rejected }, name) {
  const rejections = `${count(rejected, 'row')} ${rejected === 1 ? 'was' : 'were'} rejected`;
  if (created && !rejected) return ['good', `${name} is imported: ${count(created, 'new link')}.`];
  if (created) return ['warn', `${name} gave ${count(created, 'new link')}, and ${rejections}.`];
  if (rejected) return ['bad', `No link was made from ${name}: ${rejections}.`];
  return ['warn', `No link was made from ${name}${unchanged ? ': its links are here already' : ''}.`];
}

/** @param {Reply<'POST /imports'>} report @param {string} name Of the file. */
function rejectedRows(report, name) {
  const { rejected_count: all, rejected_csv: csv = '', rejected_csv_rows: saved = 0 } = report;
  const shown = report.rejected.slice(0, REJECTIONS_SHOWN);
  const save = () => saveFile(`${name.replace(/\.\w+$/, '')}-rejected.csv`, new Blob([csv], { type: 'text/csv' }));
  const which = saved < all ? `the first ${count(saved, 'rejected row')}` : count(all, 'rejected row');
  return [
    h('h3', {}, shown.length < all ? `The first ${shown.length} rejected rows` : 'Rejected rows'),
    h('div', {}, button(`Download ${which}`, save, { symbol: 'download' })),
    table(shown, [
      ['Where', ({ line, row }) => h('strong', 'nowrap',
        report.layout.format === 'json' ? `Line ${number(line)}` : `Row ${number(row)}`)],
      ['Reason', (row) => row.reason]]),
  ];
}

/** @param {Reply<'POST /imports'>} report @param {string} name Of the file. */
export function importReport(report, name) {
  const { layout, samples, dry_run: isPreview } = report;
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
    report.rejected_count > 0 && rejectedRows(report, name),
  ];
}
