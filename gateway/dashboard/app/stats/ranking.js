import { h } from '../core/dom.js';
import { number, percent } from '../core/format.js';

/**
 * Names with their counts, on bars that compare them.
 * @param {[name: Child, clicks: number][]} rows @param {number} [total] To show shares of.
 */
export function ranking(rows, total) {
  const most = Math.max(1, ...rows.map(([, clicks]) => clicks));
  return h('ol', 'ranking', rows.map(([name, clicks]) => {
    const label = h('span', 'ranking-name', name);
    label.style.setProperty('--share', `${100 * clicks / most}%`);
    return h('li', {}, label, h('strong', {}, number(clicks)),
      total !== undefined && h('span', 'muted small share', percent(clicks, total)));
  }));
}
