import { h } from '../core/dom.js';
import { linkPage } from '../core/location.js';
import { may } from '../core/session.js';

/** Leads to a link's page, unless the key may not open that.
 * @param {Parameters<typeof linkPage>[0]} link @param {Child} text */
export const linkAnchor = (link, text) => (may('links:read') ? h('a', { href: linkPage(link) }, text) : text);
