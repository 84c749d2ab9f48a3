// The public API, called with the session's cookie.

/** `refused`: the session no longer holds. `changed`: the app should start over. */
export const sessionEvents = new EventTarget();

let csrfToken = '';

/** @param {Reply<'GET /sessions/current'>} session */
export function useSession(session) {
  csrfToken = session.csrf_token ?? '';
  return session;
}

/** @returns {Record<string, string>} */
export const csrfHeader = () => (csrfToken ? { 'X-CSRF-Token': csrfToken } : {});

export class Problem extends Error {
  /** @param {number} status 0 if there was no reply. @param {string} [body] */
  constructor(status, body = '') {
    /** @type {Partial<Schema<'Problem'>>} */
    let problem = {};
    try {
      problem = JSON.parse(body) ?? {};
    } catch {
      // A proxy's error page, or nothing.
    }
    super(problem.detail ?? (status ? `The server answered with status ${status}`
      : 'The server cannot be reached. Check your connection and try again'));
    this.status = status;
    this.field = problem.field;
  }
}

/** The error for a reply that is not a success. @param {number} status @param {string} body */
export function refusal(status, body) {
  if (status === 401) sessionEvents.dispatchEvent(new Event('refused'));
  return new Problem(status, body);
}

/** Empty values are left out, and an array repeats its name.
 * @param {Params} params @returns {string} With its "?", or empty. */
export function queryString(params) {
  const pairs = Object.entries(params).flatMap(([name, values]) => [values].flat()
    .filter((value) => value || value === 0)
    .map((value) => `${name}=${encodeURIComponent(String(value))}`));
  return pairs.length ? `?${pairs.join('&')}` : '';
}

/** @param {Route} route @param {Params} params Those that the path does not name are the query. */
export function urlOf(route, params = {}) {
  const rest = { ...params };
  const path = route.split(' ')[1].replace(/\{(\w+)\}/g, (_, name) => {
    delete rest[name];
    return encodeURIComponent(String(params[name]));
  });
  return `/api/v1${path}${queryString(rest)}`;
}

/** @param {Route} route @param {Params} params @param {RequestInit} init */
export async function send(route, params, init) {
  const headers = { ...csrfHeader(), ...init.headers };
  const response = await fetch(urlOf(route, params), { ...init, method: route.split(' ')[0], headers })
    .catch(() => { throw new Problem(0); });
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

/**
 * @template {Route} R
 * @param {R} route @param {Params} [params] @param {object} [body]
 * @returns {Promise<Reply<R>>}
 */
export async function api(route, params = {}, body = undefined) {
  const response = await send(route, params, body
    ? { body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } } : {});
  return JSON.parse(await response.text() || 'null');
}
