// Starts the app: signs in, then shows the view that the address names.
import { signInView } from './account/sign_in.js';
import { sessionEvents } from './core/api.js';
import { byId, fill, h, messageOf } from './core/dom.js';
import { here } from './core/location.js';
import { enterPlace } from './core/places.js';
import { resumeSession, signIn } from './core/session.js';
import { frame } from './frame.js';
import { failure } from './parts/remote.js';
import { hasUnsaved, leaveSafely } from './parts/unsaved.js';
import { findPage } from './pages.js';

let visit = new AbortController();
/** @type {ReturnType<typeof frame> | null} */
let shown = null;

function leaveView() {
  visit.abort();
  visit = new AbortController();
  document.querySelectorAll('dialog').forEach((dialog) => dialog.close());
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
  const content = await load().then(({ view }) => view({ subject, query, signal }))
    .catch((error) => [h('h1', 'visually-hidden', 'Error'), failure(error, () => location.reload())]);
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = null;
  document.title = `${main.querySelector('h1')?.textContent} · Shortwire`;
  const isScrolled = arrive(main);
  // Raising a phone's keyboard unasked would hide half of the page.
  const first = isScrolled || matchMedia('(pointer: coarse)').matches ? null : main.querySelector('[autofocus]');
  (first instanceof HTMLElement ? first : main).focus({ preventScroll: true });
}

/** @param {string} [notice] */
function showSignIn(notice) {
  leaveView();
  shown = null;
  document.title = 'Sign in · Shortwire';
  fill(byId('app'), signInView(start, notice));
  document.querySelector('input')?.focus();
}

async function start() {
  // A view that refreshes itself must not go on under another person's session.
  leaveView();
  const { path, query } = here();
  const token = path === '/sign-in' && query.get('token');
  if (path === '/sign-in') history.replaceState(null, '', '#/');
  try {
    const refusal = token ? await signIn({ token }).then(() => '', messageOf) : '';
    if (!await resumeSession()) return showSignIn(refusal);
    shown = frame();
    fill(byId('app'), shown.element);
    await showPage();
  } catch (error) {
    fill(byId('app'), h('main', 'lobby', h('h1', 'visually-hidden', 'Error'), failure(error, start)));
  }
}

addEventListener('hashchange', ({ oldURL }) => {
  if (!hasUnsaved()) return here().path === '/sign-in' ? start() : showPage();
  // The address has changed already. Whether by a link or by Back, it is then one step behind.
  history.pushState(null, '', oldURL);
  shown?.closeMenu();
  leaveSafely(() => history.back());
});
sessionEvents.addEventListener('changed', start);
sessionEvents.addEventListener('refused', () => {
  if (shown) showSignIn('Your session has ended. Sign in again to go on.');
});
start();
