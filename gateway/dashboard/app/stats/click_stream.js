import { send } from '../core/api.js';
import { pause } from '../core/timing.js';

const RETRY_MS = 5000;

/** @typedef {{onLines: (lines: string[]) => unknown, onState: (isLive: boolean) => unknown}} Listener */

/** @param {Params} params @param {AbortSignal} signal @param {Listener} listener */
async function listen(params, signal, { onLines, onState }) {
  const response = await send('GET /clicks', { ...params, after: 'end', follow: true }, { signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  onState(true);
  for (let rest = ''; reader;) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = (rest + value).split('\n');
    rest = lines.pop() ?? '';
    if (lines.length > 0) onLines(lines);
  }
}

/**
 * Follows new clicks until `signal` aborts. A stream takes one of a tenant's few places at the
 * gateway and one of the browser's six connections, so a hidden tab gives its up.
 * @param {Params} params @param {AbortSignal} signal @param {Listener} listener
 */
export function followClicks(params, signal, listener) {
  let current = new AbortController();
  async function restart() {
    current.abort();
    current = new AbortController();
    const stop = AbortSignal.any([signal, current.signal]);
    while (!stop.aborted && !document.hidden) {
      // Whatever ended it, the remedy is to say so and try again.
      await listen(params, stop, listener).catch(() => {});
      if (stop.aborted) return;
      listener.onState(false);
      await pause(RETRY_MS);
    }
  }
  document.addEventListener('visibilitychange', restart, { signal });
  restart();
}
