// The parts of OpenAPI 3.0 that the description uses, and its schemas as lists of fields.
import { h } from '../core/dom.js';
import { badge } from '../parts/notice.js';

/**
 * @typedef {{$ref?: string, type?: string, description?: string, nullable?: boolean,
 *   enum?: unknown[], items?: Shape, oneOf?: Shape[], anyOf?: Shape[], required?: string[],
 *   properties?: Record<string, Shape>, example?: string | object}} Shape
 * @typedef {{$ref?: string, name: string, in: string, required?: boolean, description?: string,
 *   schema: Shape, example?: string | number | boolean}} Parameter
 * @typedef {{$ref?: string, description?: string, content?: Record<string, {schema?: Shape}>}} Body
 * @typedef {{operationId: string, tags: string[], summary: string, description?: string,
 *   'x-access': string, 'x-scopes'?: string[], parameters?: Parameter[], requestBody?: Body,
 *   responses: Record<string, Body>}} Operation
 * @typedef {{tags: {name: string}[], paths: Record<string, Record<string, Operation>>,
 *   components: Record<string, Record<string, unknown>>}} Description
 */

const DEPTH_MAX = 3;

/** @template {{$ref?: string}} T @param {Description} description @param {T} part @returns {T} */
export function resolved(description, part) {
  if (!part.$ref) return part;
  const [kind, name] = part.$ref.split('/').slice(-2);
  return /** @type {T} */ (description.components[kind][name]);
}

/** Backticks mark code in the description's texts. */
export const prose = (text = '') => text.split('`').map((part, at) => (at % 2 ? h('code', {}, part) : part));

/** @param {Description} description @param {Shape} reference @returns {string} */
function typeOf(description, reference) {
  const shape = resolved(description, reference);
  const kinds = (shape.oneOf ?? shape.anyOf)?.map((each) => typeOf(description, each))
    ?? shape.enum?.filter((value) => value !== null)
    ?? [shape.items ? `list of ${typeOf(description, shape.items)}` : shape.type ?? 'any'];
  return [...new Set([...kinds, ...shape.nullable ? ['null'] : []])].join(' | ');
}

/**
 * @param {Description} description
 * @param {{name: string, schema: Shape, required?: boolean, description?: string}[]} fields
 * @returns {Child}
 */
export function fieldList(description, fields, depth = 0) {
  return fields.length > 0 && h('ul', 'api-fields', fields.map((each) => {
    const inner = depth < DEPTH_MAX && shapeFields(description, each.schema, false, depth + 1);
    return h('li', {},
      h('div', 'row tight', h('code', 'strong', each.name),
        h('span', 'muted small', typeOf(description, each.schema)),
        each.required && badge('warn', 'required')),
      h('p', 'small', prose(each.description ?? resolved(description, each.schema).description)),
      inner && h('details', 'small', h('summary', {}, 'Its fields'), inner));
  }));
}

/** @param {Description} description @param {Shape} reference @param {boolean} marksRequired */
export function shapeFields(description, reference, marksRequired, depth = 0) {
  const outer = resolved(description, reference);
  // Of several forms, the first is the fullest.
  const shape = resolved(description, outer.items ?? outer.anyOf?.[0] ?? outer);
  return fieldList(description, Object.entries(shape.properties ?? {}).map(([name, schema]) => (
    { name, schema, required: marksRequired && shape.required?.includes(name) })), depth);
}
