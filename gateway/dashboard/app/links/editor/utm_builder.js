// Campaign parameters, kept in step with the destination both ways.
import { h } from '../../core/dom.js';
import { field, input } from '../../parts/field.js';

const PARAMETERS = [['utm_source', 'Source', 'newsletter'], ['utm_medium', 'Medium', 'email'],
  ['utm_campaign', 'Campaign', 'spring-sale'], ['utm_term', 'Term', 'running shoes'],
  ['utm_content', 'Content', 'top-banner']];

/** By hand, since URL would respell the rest and refuse what is half typed. @param {string} url */
function split(url) {
  const [, start = '', query = '', fragment = ''] = /^([^?#]*)(?:\?([^#]*))?(.*)$/s.exec(url) ?? [];
  return { start, query, fragment };
}

/** @param {string} url @param {string} name @param {string} value Empty removes it. */
function withParameter(url, name, value) {
  const { start, query, fragment } = split(url.trim());
  const pairs = query.split('&').filter(Boolean);
  const at = pairs.findIndex((pair) => pair.split('=')[0] === name);
  pairs.splice(at < 0 ? pairs.length : at, 1, ...value ? [`${name}=${encodeURIComponent(value)}`] : []);
  return start + (pairs.length ? `?${pairs.join('&')}` : '') + fragment;
}

/** @param {HTMLInputElement} destination */
export function utmBuilder(destination) {
  const controls = PARAMETERS.map(([name, , example]) => {
    const control = input(name, '', { placeholder: example });
    control.addEventListener('input', () => {
      destination.value = withParameter(destination.value, name, control.value);
    });
    return control;
  });
  function readDestination() {
    const present = new URLSearchParams(split(destination.value).query);
    for (const control of controls) control.value = present.get(control.name) ?? '';
  }
  destination.addEventListener('input', readDestination);
  readDestination();
  return h('details', { open: controls.some((control) => control.value) },
    h('summary', {}, 'Campaign tracking (UTM)'),
    h('div', 'fields narrow', controls.map((control, at) => field(PARAMETERS[at][1], control))));
}
