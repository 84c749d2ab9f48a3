// Drop a file, see what would happen, then import it.
import { fill, h, messageOf } from '../core/dom.js';
import { count, percent } from '../core/format.js';
import { inTenant, me } from '../core/session.js';
import { button } from '../parts/button.js';
import { field, select } from '../parts/field.js';
import { icon } from '../parts/icon.js';
import { meter } from '../parts/meter.js';
import { notice } from '../parts/notice.js';
import { card } from '../parts/page.js';
import { toast } from '../parts/toast.js';
import { importReport } from './import_report.js';
import { upload } from './upload.js';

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
  /** @type {File | null} */
  let previewed = null;

  // An encoding is chosen for one file. It would silently garble the next, if that is UTF-8.
  function clear() {
    previewed = null;
    encoding.value = '';
    fill(stage);
  }

  /** @param {File} file */
  function preview(file) {
    if (previewed && !choices.disabled) clear();
    run(file, true);
  }

  /** @param {File} file @param {Reply<'POST /imports'>} report */
  const outcome = (file, report) => (report.dry_run ? [
    notice('info', ['This is a preview of ', h('strong', {}, file.name), '. Nothing has changed yet.']),
    importReport(report),
    h('div', 'form-actions sticky', button('Cancel', clear), report.created > 0
      && button(`Import ${count(report.created, 'link')}`, () => run(file, false), { look: 'primary' })),
  ] : [
    notice('good', [h('strong', {}, file.name), ' is imported.'],
      h('a', { class: 'button', href: '#/links' }, 'See the links')),
    importReport(report),
  ]);

  /** @param {File} file @param {boolean} isPreview */
  function run(file, isPreview) {
    if (choices.disabled) return;
    const ended = send(file, isPreview);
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

  /** @param {File} file @param {boolean} isPreview */
  async function send(file, isPreview) {
    const stopper = new AbortController();
    const askFirst = (/** @type {Event} */ event) => event.preventDefault();
    const bar = meter('Progress', 0, file.size);
    const share = h('span', 'muted', '0%');
    const stop = button('Stop', () => stopper.abort());
    previewed = isPreview ? file : null;
    fill(stage, h('div', 'row',
      h('strong', 'grow', `${isPreview ? 'Reading' : 'Importing'} ${file.name}`), share, stop), bar);
    stop.focus();
    if (!isPreview) addEventListener('beforeunload', askFirst);
    try {
      const report = await upload(file,
        { ...inTenant(), domain: domain.value, date_order: dateOrder.value, encoding: encoding.value,
          dry_run: isPreview },
        isPreview ? AbortSignal.any([stopper.signal, left]) : stopper.signal,
        (bytes) => {
          bar.value = bytes;
          share.textContent = percent(bytes, file.size);
        });
      fill(stage, outcome(file, report));
      if (!isPreview) {
        encoding.value = '';
        toast(`${count(report.created, 'link')} imported`);
      }
    } catch (error) {
      const stopped = isPreview ? 'Stopped. Nothing has changed.'
        : 'Stopped. The links made so far stay. Import the same file again to add the rest.';
      fill(stage, h('div', { role: 'alert' },
        stopper.signal.aborted ? notice('warn', stopped) : notice('bad', messageOf(error))));
      if (!stage.isConnected && !isPreview) toast(`The import failed. ${messageOf(error)}`, true);
    }
    removeEventListener('beforeunload', askFirst);
  }

  if (earlier) waitFor(earlier.ended);
  return card('Import', 'A link that exists is never overwritten', choices, stage);
}
