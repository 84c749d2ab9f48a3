// Who is signed in, what they may do, and which tenant the operator works in.
import { api, Problem, sessionEvents, useSession } from './api.js';

/** @typedef {Schema<'Scope'> | 'operator'} Right */

const TENANT_ITEM = 'tenant';

/** @type {Schema<'Me'>} */
let caller;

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

/** @returns {Promise<boolean>} Whether someone is signed in. */
export async function resumeSession() {
  if (!useSession(await api('GET /sessions/current')).signed_in) return false;
  const chosen = sessionStorage.getItem(TENANT_ITEM);
  caller = await api('GET /me', { tenant_id: chosen }).catch((error) => {
    // Another tab may have signed in with a key that cannot reach that tenant.
    if (!chosen || !(error instanceof Problem) || error.status >= 500) throw error;
    sessionStorage.removeItem(TENANT_ITEM);
    return api('GET /me');
  });
  return true;
}

/** @param {{key: string} | {token: string}} proof */
export async function signIn(proof) {
  useSession(await api('POST /sessions', {}, proof));
  sessionStorage.removeItem(TENANT_ITEM);
}

function startOver() {
  history.pushState(null, '', '#/');
  sessionEvents.dispatchEvent(new Event('changed'));
}

export async function signOut() {
  await api('DELETE /sessions/current');
  startOver();
}

/** For this tab only. @param {string} tenantId Empty for the default tenant. */
export function actIn(tenantId) {
  sessionStorage.setItem(TENANT_ITEM, tenantId);
  startOver();
}
