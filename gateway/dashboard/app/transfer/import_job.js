// An import as the server knows it, whichever tab or program sent its file.
import { api, Problem } from '../core/api.js';
import { fill, h, messageOf } from '../core/dom.js';
import { count, number } from '../core/format.js';
import { pause } from '../core/timing.js';
import { button } from '../parts/button.js';

/** @typedef {Schema<'Import'>} Job */

export const POLL_MS = 500;
const TRIES_WHILE_DOWN = 10;

/** @param {Job} job */
export const isRunning = (job) => job.state === 'running' || job.state === 'stopping';

/** Undefined until its file arrives. The list is asked so that this is not a failed request.
 * @param {Params} tenant @param {string} id */
export const findJob = async (tenant, id) => (
  (await api('GET /imports', tenant)).imports.find((job) => job.import_id === id));

/** Follows an import to its end, and throws if the server stays silent.
 * @param {Params} tenant @param {string} id @param {(job: Job) => unknown} onProgress */
export async function endOfJob(tenant, id, onProgress) {
  for (let failures = 0; ; await pause(POLL_MS)) {
    try {
      const job = await findJob(tenant, id);
      if (!job || !isRunning(job)) return job;
      failures = 0;
      onProgress(job);
    } catch (error) {
      const mayPass = error instanceof Problem && (!error.status || error.status >= 500);
      if (!mayPass || ++failures === TRIES_WHILE_DOWN) throw error;
    }
  }
}

/** @param {Job} job One that failed or was interrupted. */
function causeOf({ problem }) {
  if (!problem) return 'The server that ran this import no longer answers.';
  return ['bad_request', 'request_timeout'].includes(problem.code)
    ? 'The upload ended early, as it does when its tab is closed or reloaded.'
    : messageOf(new Problem(problem.status, JSON.stringify(problem)));
}

/** What an import that has ended made, and what to do next.
 * @param {Job} job @returns {['good' | 'warn' | 'bad', string]} */
export function outcomeOf(job) {
  let made = job.created === 1 ? '1 link was made' : `${count(job.created, 'link')} were made`;
  if (!job.is_exact) made = job.created ? `At least ${made}` : 'Some links may have been made';
  else if (!job.created) made = 'No link was made';
  if (job.state === 'done') {
    const rejected = job.rejected_count > 0 ? ` ${count(job.rejected_count, 'row')} could not be imported. `
      + 'Preview the file again to see why.' : '';
    return [rejected ? 'warn' : 'good', `${made}.${rejected}`];
  }
  const next = job.created || !job.is_exact
    ? `${made}. Import the same file again to add the rest.` : `${made}.`;
  if (job.state === 'stopped') return ['warn', `Stopped. ${next}`];
  return ['bad', `${causeOf(job)} ${next}`];
}

/** A bar that is changed in place, so that Stop stays under the pointer.
 * @param {string} title @param {() => unknown} onStop
 * @param {number} [knownRows] From a preview; otherwise the server's estimate is used. */
export function progressBar(title, onStop, knownRows) {
  const bar = h('progress', { 'aria-label': title });
  const heading = h('strong', 'grow', title);
  const caption = h('span', 'muted', 'Sending the file');
  const stop = button('Stop', onStop);
  return Object.assign(h('div', 'stack', h('div', 'row', heading, stop), bar, caption), {
    stop,
    /** @param {string} text */
    say: (text) => fill(caption, text),
    /** @param {Job} job */
    show({ state, rows_done: done, rows_expected: expected }) {
      const total = knownRows ?? expected;
      if (total) Object.assign(bar, { max: total, value: done });
      const rows = total ? `${number(done)} of ${knownRows ? '' : 'about '}${count(total, 'row')}`
        : count(done, 'row');
      fill(caption, state === 'stopping' ? `Stopping after ${rows}` : rows);
    },
  });
}
