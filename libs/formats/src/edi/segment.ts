import { isFields, ItemError, ownField, type Fields, type Value } from '#core';
import { failedAt, quoted } from '../faults';

/** Each is one character. `repetition` and `release` are empty where there is none. */
export interface Delimiters {
  element: string;
  component: string;
  repetition: string;
  release: string;
  terminator: string;
}

/** The most elements of a segment, components of an element, and repeats of an element. */
const MAX_PARTS = 99;
export const TAG = /^[A-Z][A-Z0-9]{1,2}$/;
const POSITION = /^(0[1-9]|[1-9]\d)(?:_([2-9]|[1-9]\d))?$/;

/** Making a name costs more than reading its value. This many are kept, several times what a standard has. */
const MAX_NAMES = 50_000;
const namesByTag = new Map<string, { tag: string; names: string[][] }>();
const positions = new Map<string, { tag: string; element: number; component: number }>();
let nameCount = 0;

function namesOf(tag: string): { tag: string; names: string[][] } {
  let entry = namesByTag.get(tag);
  if (entry) return entry;
  if (!TAG.test(tag)) throw new ItemError(`${quoted(tag)} is not a segment's tag`);
  namesByTag.set(tag, (entry = { tag, names: [] }));
  return entry;
}

/** `NAD02` for an element or its first component, `NAD02_3` for its third. Both numbers count from 0. */
function nameOf(tag: string, element: number, component: number): string {
  if (++nameCount % MAX_NAMES === 0) namesByTag.clear();
  return `${tag}${String(element + 1).padStart(2, '0')}${component > 0 ? `_${component + 1}` : ''}`;
}

/** A segment as `{ tag, BEG01, BEG03 }`, without its empty elements. An element that repeats gives lists. */
export function parseSegment(text: string, delimiters: Delimiters): Fields {
  const tagEnd = text.indexOf(delimiters.element);
  const { tag, names } = namesOf(tagEnd < 0 ? text.trimEnd() : text.slice(0, tagEnd));
  const segment: Fields = { tag };
  if (tagEnd < 0) return segment;
  const elementCode = delimiters.element.charCodeAt(0);
  const componentCode = delimiters.component.charCodeAt(0);
  const repetitionCode = delimiters.repetition === '' ? -1 : delimiters.repetition.charCodeAt(0);
  const releaseCode = delimiters.release === '' ? -1 : delimiters.release.charCodeAt(0);
  let element = 0;
  let component = 0;
  let repeat = 0;
  let released = '';
  for (let start = tagEnd + 1, at = start; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : elementCode;
    if (code === releaseCode && at + 1 < text.length) {
      released += text.slice(start, at);
      start = ++at;
      continue;
    }
    if (code !== elementCode && code !== componentCode && code !== repetitionCode) continue;
    if (at > start) {
      if (element >= MAX_PARTS || component >= MAX_PARTS || repeat >= MAX_PARTS) {
        throw new ItemError(`${tag} has more than ${MAX_PARTS} elements, components or repeats`);
      }
      const name = ((names[element] ??= [])[component] ??= nameOf(tag, element, component));
      const value = released + text.slice(start, at);
      segment[name] = repeat === 0 ? value : withRepeat(segment[name], repeat, value);
      released = '';
    }
    start = at + 1;
    component = code === componentCode ? component + 1 : 0;
    if (code === repetitionCode) repeat++;
    else if (code === elementCode) {
      repeat = 0;
      element++;
    }
  }
  return segment;
}

function withRepeat(earlier: Value | undefined, repeat: number, value: string): Value[] {
  const list = Array.isArray(earlier) ? earlier : [earlier ?? ''];
  while (list.length < repeat) list.push('');
  list.push(value);
  return list;
}

/** An element of an envelope, without its padding. */
export function elementOf(segment: Fields | undefined, name: string): string {
  return unpadded(segment?.[name]);
}

export function unpadded(value: Value | undefined): string {
  return typeof value === 'string' ? value.trim() : '';
}

export function tagOf(segment: Value): string {
  const tag = isFields(segment) ? ownField(segment, 'tag') : undefined;
  if (typeof tag !== 'string')
    throw new ItemError('it must be an object with a "tag", such as { "tag": "REF", "REF01": "PO" }');
  return namesOf(tag).tag;
}

function positionOf(tag: string, name: string): { element: number; component: number } {
  const known = positions.get(name);
  if (known?.tag === tag) return known;
  const [, element, component = 1] = (name.startsWith(tag) && POSITION.exec(name.slice(tag.length))) || [];
  if (!element)
    throw new ItemError(`${quoted(name)} is not an element of ${tag}; write ${tag}01, or ${tag}01_2 for a component`);
  if (positions.size >= MAX_NAMES) positions.clear();
  const position = { tag, element: Number(element) - 1, component: Number(component) - 1 };
  positions.set(name, position);
  return position;
}

/** The usual segment, in one pass. Undefined if an element repeats, or the names are out of order. */
function formatInOrder(
  tag: string,
  segment: Fields,
  delimiters: Delimiters,
  textOf: (value: Value) => string,
): string | undefined {
  let text = tag;
  let lastElement = -1;
  let lastComponent = 0;
  for (const name in segment) {
    if (name === 'tag' || name === 'segments') continue;
    const { element, component } = positionOf(tag, name);
    const value = segment[name] as Value;
    if (Array.isArray(value) || element < lastElement || (element === lastElement && component < lastComponent)) return;
    let part: string;
    try {
      part = textOf(value);
    } catch (error) {
      throw failedAt(name, error);
    }
    if (part === '') continue;
    if (element > lastElement) lastComponent = 0;
    for (; lastElement < element; lastElement++) text += delimiters.element;
    for (; lastComponent < component; lastComponent++) text += delimiters.component;
    text += part;
  }
  return text;
}

/** The reverse of `parseSegment`, without the terminator and a loop's members. `textOf` gives a value as it is written. */
export function formatSegment(
  tag: string,
  segment: Fields,
  delimiters: Delimiters,
  textOf: (value: Value) => string,
): string {
  const usual = formatInOrder(tag, segment, delimiters, textOf);
  if (usual !== undefined) return usual;
  /** By element, repeat and component. */
  const parts: string[][][] = [];
  for (const name in segment) {
    if (name === 'tag' || name === 'segments') continue;
    const { element, component } = positionOf(tag, name);
    const value = segment[name] as Value;
    const repeats = Array.isArray(value) ? value : [value];
    try {
      if (repeats.length > (delimiters.repetition === '' ? 1 : MAX_PARTS)) {
        throw new ItemError(
          `it is a list of ${repeats.length}, and ${delimiters.repetition === '' ? 'this version has no' : `the limit is ${MAX_PARTS}`} repeats`,
        );
      }
      for (let repeat = 0; repeat < repeats.length; repeat++) {
        const text = textOf(repeats[repeat] as Value);
        if (text !== '') ((parts[element] ??= [])[repeat] ??= [])[component] = text;
      }
    } catch (error) {
      throw failedAt(name, error);
    }
  }
  let text = tag;
  for (const repeats of parts as (string[][] | undefined)[]) {
    text += delimiters.element;
    for (let repeat = 0; repeats && repeat < repeats.length; repeat++) {
      const components = repeats[repeat] ?? [];
      if (repeat > 0) text += delimiters.repetition;
      for (let index = 0; index < components.length; index++) {
        text += index > 0 ? delimiters.component + (components[index] ?? '') : (components[0] ?? '');
      }
    }
  }
  return text;
}
