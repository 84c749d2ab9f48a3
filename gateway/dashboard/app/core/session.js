// Who is signed in, what they may do, and which tenant the address is of.
// The session is a cookie, which all tabs share. Each follows what another does to it.
import { api, onSessionDoubt, Problem, queryString, unanswered, useSession } from './api.js';

/** @typedef {Schema<'Scope'> | 'operator'} Right */

/** `changed`: someone else is signed in now, or nobody. `left`: this tab has signed out. */
export const sessionEvents = new EventTarget();

const otherTabs = new BroadcastChannel('session');

/** @type {Schema<'Me'>} */
let caller;
/** Empty while nobody is signed in. */
let signedInAs = '';

export const me = () => caller;

/** @param {Right | undefined} right */
export const may = (right) => !right || caller.is_operator
  || (right !== 'operator' && caller.scopes.includes(right));

/** @param {Right | Right[] | undefined} rights */
export const mayAny = (rights) => [rights].flat().some(may);

/** Parameters for routes that list or make things. A single link is found without them. */
export const inTenant = () => ({ tenant_id: caller.is_operator ? caller.tenant_id : null });

export const isVisitingTenant = () => caller.is_operator && caller.tenant_id !== 'default';

/** The host of short links that have no domain of their own. */
export const defaultHost = () => new URL(caller.base_url).host;

/** It stands before the "#", so that every link within the app keeps it, also in a new tab. */
export const tenantInAddress = () => new URLSearchParams(location.search).get('tenant') ?? 'default';

/** @param {string} tenantId @param {string} [hash] */
export const addressIn = (tenantId, hash = '#/') => (
  location.pathname + queryString({ tenant: tenantId !== 'default' && tenantId }) + hash);

let latestResume = 0;

/** The caller is in the address's tenant if the key reaches that, and otherwise in its own.
 * Of overlapping calls the latest counts, since an earlier one may be answered for an earlier sign-in. */
export async function resumeSession() {
  const turn = ++latestResume;
  const session = await api('GET /sessions/current');
  if (turn !== latestResume) return session;
  useSession(session);
  signedInAs = '';
  if (!session.signed_in) return session;
  const wanted = tenantInAddress();
  const found = await api('GET /me', { tenant_id: wanted !== 'default' && wanted }).catch((error) => {
    if (error instanceof Problem && error.field === 'tenant_id') return api('GET /me');
    throw error;
  });
  if (turn === latestResume) [caller, signedInAs] = [found, found.key_id];
  return session;
}

/** The token changes only if the page may go on as it is. */
async function isSamePerson() {
  const session = await api('GET /sessions/current');
  // Without the page's token, which is of the session that is in doubt.
  const reply = session.signed_in && await fetch('/api/v1/me');
  if (reply && reply.status >= 429) throw new Problem(reply.status);
  /** @type {Partial<Schema<'Me'>>} */
  const now = reply ? await reply.json() : {};
  if ((now.key_id ?? '') !== signedInAs) return false;
  useSession(session);
  return true;
}

/** @type {Promise<boolean> | null} */
let rechecking = null;

function recheck() {
  rechecking ??= isSamePerson().then((isSame) => {
    if (!isSame) sessionEvents.dispatchEvent(new Event('changed'));
    return isSame;
  }, () => false).finally(() => { rechecking = null; });
  return rechecking;
}

onSessionDoubt(recheck);
// A check that is under way may have been answered before the other tab's change.
otherTabs.addEventListener('message', () => Promise.resolve(rechecking).then(recheck));
addEventListener('pageshow', ({ persisted }) => persisted && recheck());

/** @param {{key: string} | {token: string}} proof */
export async function signIn(proof) {
  await api('POST /sessions', {}, proof);
  otherTabs.postMessage('changed');
}

export async function signOut() {
  useSession(await api('GET /sessions/current'));
  await api('DELETE /sessions/current');
  otherTabs.postMessage('changed');
  unanswered.clear();
  history.pushState(null, '', addressIn('default'));
  sessionEvents.dispatchEvent(new Event('left'));
}

/** @param {string} tenantId */
export const actIn = (tenantId) => location.assign(addressIn(tenantId));
