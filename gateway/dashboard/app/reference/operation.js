import { h } from '../core/dom.js';
import { me } from '../core/session.js';
import { copyable } from '../parts/copy.js';
import { badge } from '../parts/notice.js';
import { fieldList, prose, resolved, shapeFields } from './schema.js';

/**
 * @typedef {import('./schema.js').Description} Description
 * @typedef {import('./schema.js').Operation} Operation
 */

/** @param {Operation} operation */
function accessOf({ 'x-access': access, 'x-scopes': scopes = [] }) {
  if (access === 'public') return 'Needs no key.';
  if (access === 'operator') return 'For the operator only.';
  return scopes.length > 0 ? `Needs a key with ${scopes.join(' or ')}.` : 'Needs a key.';
}

/** @param {Description} description @param {string} method @param {string} path
 * @param {Operation} operation */
function curlLine(description, method, path, operation) {
  const [type, media] = Object.entries(operation.requestBody?.content ?? {})[0] ?? [];
  const required = resolved(description, media?.schema ?? {}).required ?? [];
  const body = type === 'application/json'
    ? `-d '${JSON.stringify(Object.fromEntries(required.map((name) => [name, '…'])))}'`
    : '--data-binary @FILE';
  return ['curl', method !== 'GET' && `-X ${method}`,
    operation['x-access'] !== 'public' && '-H "Authorization: Bearer $KEY"',
    new URL(me().base_url).origin + path.replace(/\{(\w+)\}/g, (_, name) => name.toUpperCase()),
    type && body].filter(Boolean).join(' ');
}

/** @param {Description} description @param {Operation} operation */
function particulars(description, operation) {
  /** @param {import('./schema.js').Body | undefined} body @param {boolean} isInput */
  const fieldsOf = (body, isInput) => (
    shapeFields(description, Object.values(body?.content ?? {})[0]?.schema ?? {}, isInput));
  const parameters = fieldList(description,
    (operation.parameters ?? []).map((parameter) => resolved(description, parameter)));
  const request = fieldsOf(operation.requestBody, true);
  return [
    parameters && [h('h3', {}, 'Parameters'), parameters],
    request && [h('h3', {}, 'Body'), request],
    h('h3', {}, 'Replies'),
    h('ul', 'api-fields', Object.entries(operation.responses).map(([status, reference]) => {
      const reply = resolved(description, reference);
      const isSuccess = Number(status) < 400;
      const fields = isSuccess && fieldsOf(reply, false);
      return h('li', {}, badge(isSuccess ? 'good' : '', status), ' ', prose(reply.description),
        fields && h('details', 'small', h('summary', {}, 'Its fields'), fields));
    })),
  ];
}

/** A route's line, which is filled in when it is first opened.
 * @param {Description} description @param {string} method @param {string} path
 * @param {Operation} operation */
export function operationEntry(description, method, path, operation) {
  const entry = h('details', 'operation', h('summary', {},
    h('span', `method ${method.toLowerCase()}`, method), h('code', {}, path),
    h('span', 'muted', prose(operation.summary))));
  entry.addEventListener('toggle', () => entry.append(h('div', 'stack',
    h('p', {}, accessOf(operation), ' ', prose(operation.description)),
    copyable(curlLine(description, method, path, operation), 'the command'),
    particulars(description, operation))), { once: true });
  return entry;
}
