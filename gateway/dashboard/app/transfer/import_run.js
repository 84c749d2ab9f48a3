// Sends one file, for a preview or an import, and finds out how that ended.
import { api, Problem, send } from '../core/api.js';
import { randomId } from '../core/random.js';
import { inTenant } from '../core/session.js';
import { pause } from '../core/timing.js';
import { endOfJob, findJob, POLL_MS, progressBar } from './import_job.js';

/**
 * @typedef {object} Ending One with a `report` came to its end, and needs nothing else.
 * @property {Reply<'POST /imports'>} [report]
 * @property {Schema<'Import'>} [job] If the server knows the import.
 * @property {unknown} [error]
 * @property {boolean} [isStopped] From this page.
 * @property {boolean} [isUnknown] It may have made links, or still be running.
 */

/** The statuses that say only that no reply came: our own 0, and a proxy's. @param {unknown} error */
const isLostReply = (error) => !(error instanceof Problem) || [0, 502, 504].includes(error.status);

/**
 * @param {import('./chosen_file.js').ChosenFile} chosen
 * @param {Params & {dry_run: boolean}} options @param {number} [knownRows]
 */
export function startImport({ file, check }, options, knownRows) {
  const id = randomId(10);
  const tenant = inTenant();
  const upload = new AbortController();
  const bar = progressBar(`${options.dry_run ? 'Reading' : 'Importing'} ${file.name}`, stop, knownRows);
  let isSending = true;
  let isStopped = false;

  // Ending the upload stops nothing, as a proxy or the kernel may hold the whole file by now.
  async function stop() {
    if (options.dry_run) upload.abort();
    isStopped = true;
    bar.say('Stopping');
    const job = await api('POST /imports/{id}/stop', { ...tenant, id, ahead: !options.dry_run })
      .catch(() => null);
    if (job?.state !== 'done') upload.abort();
    if (job || options.dry_run) return;
    isStopped = false;
    bar.say('The server has not confirmed the stop');
  }

  async function showProgress() {
    for (await pause(POLL_MS); isSending; await pause(POLL_MS)) {
      const job = await findJob(tenant, id).catch(() => null);
      if (job && !isStopped) bar.show(job);
    }
  }

  /** @param {unknown} failure @returns {Promise<Ending>} */
  async function afterFailure(failure) {
    const error = await check().then(() => failure, (changed) => changed);
    if (options.dry_run) return { error, isStopped };
    try {
      // It goes on if only the reply was lost, as when a proxy's patience ends.
      const job = await endOfJob(tenant, id, bar.show);
      return { error, job, isUnknown: !job && error === failure && isLostReply(failure) };
    } catch {
      return { error, isUnknown: isLostReply(failure) };
    }
  }

  /** @returns {Promise<Ending>} */
  async function run() {
    try {
      await check();
    } catch (error) {
      return { error };
    }
    showProgress();
    return send('POST /imports', { ...tenant, ...options, import_id: id, name: file.name, rejected_csv: true },
      { body: file, signal: upload.signal })
      .then((response) => response.json().catch(() => { throw new Problem(0); }))
      .finally(() => { isSending = false; })
      .then((report) => ({ report }), afterFailure);
  }

  return { id, bar, stop, ended: run() };
}
