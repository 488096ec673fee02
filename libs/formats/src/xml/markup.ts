import { asList, isFields, ItemError, type Fields, type Value } from '#core';
import { characterName } from '../faults';
import { scalarText } from '../text/field-text';
import { childId, isDeclaration, TEXT_KEY, type Declarations, type Markup } from './element';
import { MAX_XML_NESTING } from './reader';

const NAME_START =
  'A-Z_a-z\\xc0-\\xd6\\xd8-\\xf6\\xf8-\\u02ff\\u0370-\\u037d\\u037f-\\u1fff\\u2070-\\u218f\\u2c00-\\u2fef' +
  '\\u3001-\\ud7ff\\uf900-\\ufdcf\\ufdf0-\\ufffd\\u{10000}-\\u{effff}';
const NAME_PART = `[${NAME_START}][\\u0300-\\u036f${NAME_START}.\\d\\xb7\\u203f\\u2040-]*`;
export const XML_NAME = new RegExp(`^${NAME_PART}(?::${NAME_PART})?$`, 'u');

const NOT_PLAIN = /[^ !#-%'-;=?-\ud7ff]/;
const FORBIDDEN = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
/** A parser turns a plain CR, and in an attribute a plain tab or line feed, into something else. */
const IN_TEXT = /[&<>\r]/g;
const IN_ATTRIBUTE = /[&<"\t\n\r]/g;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function escaped(text: string, special: RegExp, field: string): string {
  if (!NOT_PLAIN.test(text)) return text;
  const [forbidden] = FORBIDDEN.exec(text) ?? [];
  if (forbidden)
    throw new ItemError(`${field} holds the character ${characterName(forbidden)}, which XML cannot carry`);
  return text.replace(special, (character) => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`);
}

export function declarationText(declarations: Declarations | undefined): string {
  let text = '';
  for (const name in declarations) text += ` ${name}="${escaped(declarations[name] as string, IN_ATTRIBUTE, name)}"`;
  return text;
}

export function checkedName(name: string, inScope: Declarations): string {
  if (!XML_NAME.test(name)) throw new ItemError(`"${name}" cannot be a name in XML; use "map" to rename the field`);
  const colon = name.indexOf(':');
  if (colon < 0 || name.startsWith('xml:') || isDeclaration(name) || inScope[`xmlns:${name.slice(0, colon)}`])
    return name;
  throw new ItemError(`the prefix of ${name} is not declared; add it to "namespaces"`);
}

/** An element as text. `outer` is what its ancestors declare. Fails with an `ItemError` for what XML cannot hold. */
export function elementText(
  name: string,
  value: Value,
  markup: Markup | undefined,
  outer: Declarations,
  depth = 1,
): string {
  if (depth > MAX_XML_NESTING) throw new ItemError(`${name} is nested more than ${MAX_XML_NESTING} elements deep`);
  const fields = isFields(value) ? value : undefined;
  const keys = fields ? Object.keys(fields) : [];
  let declared = markup?.xmlns;
  for (const key of keys) {
    if (key[0] !== '@' || !isDeclaration(key.slice(1))) continue;
    declared = { ...declared, [checkedName(key.slice(1), outer)]: scalarText(fields?.[key] ?? null, key) };
  }
  const inScope = declared ? { ...outer, ...declared } : outer;
  let tag = checkedName(name, inScope) + declarationText(declared);
  for (const key of keys) {
    const attribute = key[0] === '@' && !isDeclaration(key.slice(1)) ? (fields?.[key] ?? null) : null;
    if (attribute === null) continue;
    const text = escaped(scalarText(attribute, key), IN_ATTRIBUTE, key);
    tag += ` ${checkedName(markup?.attributes?.[key] ?? key.slice(1), inScope)}="${text}"`;
  }
  const content = fields
    ? contentText(name, fields, keys, markup, inScope, depth)
    : escaped(scalarText(value, name), IN_TEXT, name);
  return content === '' ? `<${tag}/>` : `<${tag}>${content}</${name}>`;
}

function contentText(
  name: string,
  fields: Fields,
  keys: string[],
  markup: Markup | undefined,
  inScope: Declarations,
  depth: number,
): string {
  const child = (key: string, value: Value, index: number) => {
    const own = markup?.children?.[childId(key, index)];
    return elementText(own?.name ?? key, value, own, inScope, depth + 1);
  };
  let content = '';
  let text = scalarText(fields[TEXT_KEY] ?? null, `${name}.${TEXT_KEY}`);
  // The value may have been corrected since it was read, so the order is followed only as far as it still applies.
  const written = markup?.order && new Map<string, number>();
  for (const step of markup?.order ?? []) {
    if (typeof step === 'number') {
      content += escaped(text.slice(0, step), IN_TEXT, name);
      text = text.slice(step);
    } else if (Object.hasOwn(fields, step)) {
      const index = written?.get(step) ?? 0;
      const value = asList(fields[step])[index];
      if (value !== undefined) content += child(step, value, index);
      written?.set(step, index + 1);
    }
  }
  content += escaped(text, IN_TEXT, name);
  for (const key of keys) {
    if (key[0] === '@' || key === TEXT_KEY) continue;
    const list = asList(fields[key]);
    for (let index = written?.get(key) ?? 0; index < list.length; index++)
      content += child(key, list[index] ?? null, index);
  }
  return content;
}
