import { send } from '../core/api.js';
import { pause } from '../core/timing.js';

const RETRY_MS = 5000;
/** The server sends a heartbeat each second for as long as analytics answers it. */
const SILENCE_MS = 3000;
/** After this long the connection itself may be dead. */
const GIVE_UP_MS = 30_000;

/** @typedef {{onLines: (lines: string[]) => unknown, onState: (isLive: boolean) => unknown}} Listener */

/** @param {Params} params @param {AbortSignal} stop @param {Listener} listener */
async function listen(params, stop, { onLines, onState }) {
  const silent = new AbortController();
  let timers = [setTimeout(() => silent.abort(), GIVE_UP_MS)];
  try {
    const response = await send('GET /clicks', { ...params, after: 'end', follow: true, heartbeat: true },
      { signal: AbortSignal.any([stop, silent.signal]) });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ''; reader;) {
      const { value, done } = await reader.read();
      if (done) return;
      timers.forEach(clearTimeout);
      timers = [setTimeout(() => onState(false), SILENCE_MS), setTimeout(() => silent.abort(), GIVE_UP_MS)];
      onState(true);
      const lines = (rest + value).split('\n');
      rest = lines.pop() ?? '';
      if (lines.some(Boolean)) onLines(lines.filter(Boolean));
    }
  } finally {
    timers.forEach(clearTimeout);
  }
}

/**
 * Follows new clicks until `signal` aborts. A stream takes one of a tenant's few places at the
 * gateway and one of the browser's six connections, so a hidden tab gives its up.
 * @param {Params} params @param {AbortSignal} signal @param {Listener} listener `onState` hears of changes only.
 */
export function followClicks(params, signal, { onLines, onState }) {
  let current = new AbortController();
  /** @type {boolean | undefined} */
  let wasLive;
  /** @param {boolean} isLive */
  function report(isLive) {
    if (isLive !== wasLive) onState(isLive);
    wasLive = isLive;
  }
  async function restart() {
    current.abort();
    current = new AbortController();
    const stop = AbortSignal.any([signal, current.signal]);
    if (document.hidden) report(false);
    while (!stop.aborted && !document.hidden) {
      // Whatever ended it, the remedy is to say so and try again.
      await listen(params, stop, { onLines, onState: report }).catch(() => {});
      if (stop.aborted) return;
      report(false);
      await pause(RETRY_MS);
    }
  }
  document.addEventListener('visibilitychange', restart, { signal });
  restart();
}
