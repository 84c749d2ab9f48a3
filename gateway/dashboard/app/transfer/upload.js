import { csrfHeader, Problem, refusal, urlOf } from '../core/api.js';

/**
 * Sends a file to be imported. The server reads it as it works, so what has been sent is a fair
 * measure of progress. Only XMLHttpRequest tells that.
 * @param {File} file @param {Params} params @param {AbortSignal} signal
 * @param {(bytes: number) => unknown} onProgress
 * @returns {Promise<Reply<'POST /imports'>>}
 */
export async function upload(file, params, signal, onProgress) {
  const request = new XMLHttpRequest();
  request.open('POST', urlOf('POST /imports', params));
  for (const [name, value] of Object.entries(csrfHeader())) request.setRequestHeader(name, value);
  request.upload.addEventListener('progress', (event) => onProgress(event.loaded));
  signal.addEventListener('abort', () => request.abort());
  await new Promise((resolve) => {
    request.addEventListener('loadend', resolve);
    request.send(file);
  });
  if (request.status === 0) throw new Problem(0);
  if (request.status !== 200) throw refusal(request.status, request.responseText);
  return JSON.parse(request.responseText);
}
