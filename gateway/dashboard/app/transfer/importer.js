// Drop a file, see what would happen, then import it.
import { fill, h, messageOf } from '../core/dom.js';
import { count } from '../core/format.js';
import { me } from '../core/session.js';
import { button } from '../parts/button.js';
import { field, select } from '../parts/field.js';
import { icon } from '../parts/icon.js';
import { notice } from '../parts/notice.js';
import { card } from '../parts/page.js';
import { toast } from '../parts/toast.js';
import { chosenFile, FileChanged } from './chosen_file.js';
import { outcomeOf } from './import_job.js';
import { importReport, summaryOf } from './import_report.js';
import { startImport } from './import_run.js';

/** @typedef {import('./chosen_file.js').ChosenFile} ChosenFile */

/** @type {[string, string][]} */
const ENCODINGS = [
  ['', 'Unicode (UTF-8)'],
  ['windows-1252', 'Western European (Windows-1252)'],
  ['macintosh', 'Western European (Mac)'],
  ['IBM850', 'Western European (DOS)'],
  ['windows-1250', 'Central European (Windows-1250)'],
  ['ISO-8859-2', 'Central European (ISO-8859-2)'],
  ['windows-1257', 'Baltic (Windows-1257)'],
  ['windows-1251', 'Cyrillic (Windows-1251)'],
  ['windows-1253', 'Greek (Windows-1253)'],
  ['windows-1254', 'Turkish (Windows-1254)'],
  ['windows-1255', 'Hebrew (Windows-1255)'],
  ['windows-1256', 'Arabic (Windows-1256)'],
  ['windows-874', 'Thai (Windows-874)'],
  ['windows-1258', 'Vietnamese (Windows-1258)'],
  ['Shift_JIS', 'Japanese (Shift JIS)'],
  ['windows-949', 'Korean (Windows-949)'],
  ['GB18030', 'Simplified Chinese (GB18030)'],
  ['Big5', 'Traditional Chinese (Big5)'],
  ['UTF-16LE', 'UTF-16, little-endian'],
  ['UTF-16BE', 'UTF-16, big-endian'],
];

/** An import goes on while other pages are looked at, and is shown again to whoever comes back.
 * @type {{tenantId: string, stage: HTMLElement, ended: Promise<unknown>} | null} */
let unseen = null;

/** The import that this tab sent last, and where it is shown. @type {{id: string, stage: HTMLElement} | null} */
let staged = null;

/** @param {Schema<'Import'>} job */
export const isOnStage = (job) => staged?.id === job.import_id && staged.stage.isConnected;

/** For a preview or an import that gave no report.
 * @param {string} name @param {import('./import_run.js').Ending} ending
 * @returns {['good' | 'warn' | 'bad', string]} */
function endingOf(name, { job, error, isStopped, isUnknown }) {
  if (error instanceof FileChanged && job?.state !== 'done') {
    const made = job?.created ? `${count(job.created, 'link')} had been made by then.` : 'Nothing was imported.';
    return ['warn', `${name} has changed or moved since you chose it. Choose the file again. ${made}`];
  }
  if (job) return outcomeOf(job);
  if (isStopped) return ['warn', 'Stopped. Nothing has changed.'];
  return ['bad', isUnknown ? 'The connection ended before the server said what became of the import, so some '
    + 'links may have been made. It is safe to import the same file again.' : messageOf(error)];
}

/** @param {(file: File) => unknown} onFile */
function dropZone(onFile) {
  const chooser = h('input', { type: 'file', class: 'visually-hidden' });
  const zone = h('label', 'drop', chooser, h('span', 'empty-mark', icon('upload')),
    h('strong', {}, 'Drop a file here, or choose one'),
    h('span', 'muted', 'An export from Bitly, YOURLS, Shlink, Dub or Kutt, any CSV, or a list of URLs'));
  chooser.addEventListener('change', () => {
    if (chooser.files?.[0]) onFile(chooser.files[0]);
    chooser.value = '';
  });
  for (const type of /** @type {const} */ (['dragover', 'dragleave', 'drop'])) {
    zone.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle('over', type === 'dragover');
      if (type === 'drop' && event.dataTransfer?.files[0]) onFile(event.dataTransfer.files[0]);
    });
  }
  return zone;
}

/** @param {[string, string][]} domains @param {AbortSignal} left Aborts when the view is left. */
export function importer(domains, left) {
  const domain = select('domain', domains);
  const dateOrder = select('date_order', [['', 'Work it out from the file'],
    ['day-first', 'Day first: 31/12/2030'], ['month-first', 'Month first: 12/31/2030']]);
  const encoding = select('encoding', ENCODINGS);
  const earlier = unseen?.tenantId === me().tenant_id ? unseen : null;
  const stage = earlier?.stage ?? h('div', 'stack');
  const choices = h('fieldset', 'stack', dropZone(preview),
    h('div', { class: 'fields', onchange: () => previewed && run(previewed, true) },
      field('Domain for the links', domain), field('Dates', dateOrder), field('Encoding', encoding)));
  /** @type {ChosenFile | null} */
  let previewed = null;

  // An encoding is chosen for one file. It would silently garble the next, if that is UTF-8.
  function clear() {
    previewed = null;
    staged = null;
    encoding.value = '';
    fill(stage);
  }

  /** @param {File} file */
  function preview(file) {
    if (previewed && !choices.disabled) clear();
    run(chosenFile(file), true);
  }

  /** @param {ChosenFile} chosen @param {Reply<'POST /imports'>} report */
  const reported = (chosen, report) => (report.dry_run ? [
    notice('info', ['This is a preview of ', h('strong', {}, chosen.file.name), '. Nothing has changed yet.']),
    importReport(report, chosen.file.name),
    h('div', 'form-actions sticky', button('Cancel', clear), report.created > 0
      && button(`Import ${count(report.created, 'link')}`, () => run(chosen, false, report.rows_done),
        { look: 'primary' })),
  ] : [
    notice(...summaryOf(report, chosen.file.name),
      report.created > 0 && h('a', { class: 'button', href: '#/links' }, 'See the links')),
    importReport(report, chosen.file.name),
  ]);

  /** @param {ChosenFile} chosen @param {boolean} isPreview @param {number} [knownRows] */
  function run(chosen, isPreview, knownRows) {
    if (choices.disabled) return;
    const ended = send(chosen, isPreview, knownRows);
    if (!isPreview) unseen = { tenantId: me().tenant_id, stage, ended };
    waitFor(ended);
  }

  /** @param {Promise<unknown>} ended */
  async function waitFor(ended) {
    choices.disabled = true;
    await ended;
    choices.disabled = false;
    if (!left.aborted && unseen?.ended === ended) unseen = null;
  }

  /** @param {ChosenFile} chosen @param {boolean} isPreview @param {number} [knownRows] */
  async function send(chosen, isPreview, knownRows) {
    const askFirst = (/** @type {Event} */ event) => event.preventDefault();
    const { id, bar, stop, ended } = startImport(chosen,
      { domain: domain.value, date_order: dateOrder.value, encoding: encoding.value, dry_run: isPreview },
      knownRows);
    previewed = isPreview ? chosen : null;
    staged = { id, stage };
    fill(stage, bar);
    bar.stop.focus();
    if (isPreview) left.addEventListener('abort', stop);
    else addEventListener('beforeunload', askFirst);
    const ending = await ended;
    left.removeEventListener('abort', stop);
    removeEventListener('beforeunload', askFirst);

    const { report } = ending;
    const [tone, text] = report ? summaryOf(report, chosen.file.name) : endingOf(chosen.file.name, ending);
    fill(stage, report ? reported(chosen, report) : h('div', { role: 'alert' }, notice(tone, text)));
    if (ending.error instanceof FileChanged) previewed = null;
    // The list of recent imports may still learn what became of it.
    if (ending.isUnknown || ending.job?.state === 'interrupted') staged = null;
    if (report && !isPreview) encoding.value = '';
    if (!isPreview && (report || !stage.isConnected)) toast(text, tone === 'bad');
  }

  if (earlier) waitFor(earlier.ended);
  return card('Import', 'A link that exists is never overwritten', choices, stage);
}
