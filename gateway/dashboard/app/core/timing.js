/** Runs `action` once calls have paused. @param {number} ms @param {() => unknown} action */
export function debounced(ms, action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  };
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => { setTimeout(resolve, ms); });

/**
 * Runs `action` at once, and once more after a rest if it was asked for again meanwhile.
 * @param {number} restMs @param {() => Promise<unknown>} action
 */
export function throttled(restMs, action) {
  let isWanted = false;
  let isRunning = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    for (isRunning = true; isWanted; await pause(restMs)) {
      isWanted = false;
      await action();
    }
    isRunning = false;
  };
}
