// The root of the default domain: a shorten box where one may be used, and the way to sign in.
import { api, useSession } from './core/api.js';
import { byId, fill, h } from './core/dom.js';
import { shortenBox } from './links/shorten_box.js';

const session = await api('GET /sessions/current').then(useSession, () => null);
const mayShorten = session?.signed_in || session?.guests_allowed;
const wayIn = h('a', { href: '/-/app/', class: mayShorten ? '' : 'button primary large' },
  session?.signed_in ? 'Open the dashboard' : 'Sign in');

fill(byId('way-in'),
  mayShorten && shortenBox({}),
  h('p', 'muted', wayIn,
    mayShorten && !session.signed_in && ' to choose aliases, edit links and see their clicks.'));
