import { ItemError, type Fields, type Value } from '#core';
import { BEYOND_ASCII, type ByteText } from './byte-text';
import { parseSegment, type Delimiters } from './segment';

/** Raw text has no character from here on, so these can stand in for delimiters of several bytes. */
const FIRST_STAND_IN = 0xe000;

/**
 * Makes the function that parses the raw segments of an interchange with these raw delimiters. It and that function
 * fail with an `ItemError`.
 */
export function segmentParser(delimiters: Delimiters, decode: ByteText['text']): (raw: string) => Fields {
  const { element, component, repetition, release, terminator } = delimiters;
  const marks = [element, component, repetition, release, terminator].filter(Boolean);
  if (new Set(marks).size < marks.length || marks.some((mark) => /[A-Z\d]/.test(mark))) {
    throw new ItemError(
      `the delimiters ${JSON.stringify(marks)} must differ, and cannot be capitals or digits; its header may lack one`,
    );
  }
  if (!BEYOND_ASCII.test(element + component + repetition + release)) {
    return (raw) => parseSegment(decode(raw), delimiters);
  }

  // Such a delimiter need not be a character of the encoding, so the values are cut first and decoded one by one.
  const single = { ...delimiters };
  const standIns: [mark: string, standIn: string][] = [];
  for (const name of ['element', 'component', 'repetition'] as const) {
    if (single[name].length <= 1) continue;
    single[name] = String.fromCharCode(FIRST_STAND_IN + standIns.length);
    standIns.push([delimiters[name], single[name]]);
  }
  const decoded = (value: Value): Value =>
    Array.isArray(value)
      ? value.map(decoded)
      : decode(standIns.reduce((text, [mark, standIn]) => text.replaceAll(standIn, mark), value as string));
  return (raw) => {
    const segment = parseSegment(
      standIns.reduce((text, [mark, standIn]) => text.replaceAll(mark, standIn), raw),
      single,
    );
    for (const name in segment) segment[name] = decoded(segment[name] as Value);
    return segment;
  };
}
