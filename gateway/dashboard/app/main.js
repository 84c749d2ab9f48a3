// Starts the app: signs in, then shows the view that the address names.
import { signInView } from './account/sign_in.js';
import { Problem } from './core/api.js';
import { byId, fill, h, messageOf } from './core/dom.js';
import { here } from './core/location.js';
import { enterPlace } from './core/places.js';
import { addressIn, me, resumeSession, sessionEvents, signIn, tenantInAddress } from './core/session.js';
import { frame } from './frame.js';
import { closeDialogs } from './parts/dialog.js';
import { ignoreSecondClicks } from './parts/double_click.js';
import { failure } from './parts/remote.js';
import { hasUnsaved, leaveSafely } from './parts/unsaved.js';
import { findPage } from './pages.js';

let visit = new AbortController();
/** @type {ReturnType<typeof frame> | null} */
let shown = null;
let wasSignedIn = false;

function leaveView() {
  visit.abort();
  visit = new AbortController();
  closeDialogs();
  return visit.signal;
}

async function showPage() {
  if (!shown) return;
  const { main, mark } = shown;
  const signal = leaveView();
  const { path, query } = here();
  const { section, subject, load } = findPage(path);
  const arrive = enterPlace(path === '/' ? section : path, signal);
  mark(section);
  main.ariaBusy = 'true';
  main.inert = true;
  const content = await load()
    .then(({ view }) => !signal.aborted && view({ subject, query, signal }), () => { throw new Problem(0); })
    .catch((error) => [h('h1', 'visually-hidden', 'Error'), failure(error, () => location.reload())]);
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = null;
  main.inert = false;
  document.title = `${main.querySelector('h1')?.textContent} · Shortwire`;
  const isScrolled = arrive(main);
  // Raising a phone's keyboard unasked would hide half of the page.
  const first = isScrolled || matchMedia('(pointer: coarse)').matches ? null : main.querySelector('[autofocus]');
  (first instanceof HTMLElement ? first : main).focus({ preventScroll: true });
}

/** @param {string} [notice] */
function showSignIn(notice) {
  wasSignedIn = false;
  document.title = 'Sign in · Shortwire';
  fill(byId('app'), signInView(() => start(), notice));
  document.querySelector('input')?.focus();
}

/** Makes the address say which tenant is shown.
 * @returns {string | undefined} A remark, if it was of another. */
function settleTenant() {
  const isForeign = ![me().tenant_id, 'default'].includes(tenantInAddress());
  history.replaceState(history.state, '', addressIn(me().tenant_id, isForeign ? '#/' : location.hash));
  return isForeign ? `That page is of a tenant that your key cannot open. This is ${me().name}.` : undefined;
}

/** @param {{ended?: string, replaced?: string}} [remarks] For when nobody is signed in, and somebody. */
async function start({ ended, replaced } = {}) {
  // A view that refreshes itself must not go on under another person's session.
  const signal = leaveView();
  shown?.element.remove();
  fill(byId('toasts'));
  shown = null;
  const { path, query } = here();
  const token = path === '/sign-in' && query.get('token');
  if (path === '/sign-in') history.replaceState(null, '', addressIn('default'));
  try {
    const refusal = token ? await signIn({ token }).then(() => '', messageOf) : '';
    const session = await resumeSession();
    if (signal.aborted) return;
    if (!session.signed_in) return showSignIn(refusal || ended);
    const foreign = settleTenant();
    wasSignedIn = true;
    shown = frame(refusal ? `${refusal} You are still signed in as before.` : replaced ?? foreign);
    fill(byId('app'), shown.element);
    await showPage();
  } catch (error) {
    if (signal.aborted) return;
    fill(byId('app'), h('main', 'lobby', h('h1', 'visually-hidden', 'Error'), failure(error, () => start())));
  }
}

addEventListener('hashchange', ({ oldURL }) => {
  // Back can lead to an address of someone who was signed in earlier.
  if (here().path === '/sign-in' || (shown && tenantInAddress() !== me().tenant_id)) return start();
  if (!hasUnsaved()) return showPage();
  // The address has changed already. Whether by a link or by Back, it is then one step behind.
  history.pushState(null, '', oldURL);
  shown?.closeMenu();
  leaveSafely(() => history.back());
});
sessionEvents.addEventListener('left', () => {
  wasSignedIn = false;
  start();
});
sessionEvents.addEventListener('changed', () => start(wasSignedIn ? {
  ended: 'Your session has ended. Sign in again to go on; what you had typed is kept.',
  replaced: 'Another tab has signed in with a different key, and this one has followed it.',
} : {}));
ignoreSecondClicks();
start();
