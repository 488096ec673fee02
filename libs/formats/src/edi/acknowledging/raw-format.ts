import type { Fields } from '#core';
import { fieldText } from '../../text/field-text';
import { formatSegment, type Delimiters } from '../segment';

/** No element that is repeated to its sender may be longer, in bytes. */
const MAX_LENGTH = 140;
/** No delimiter is one of these. */
const PLAIN = /^[A-Z\d]*$/;

/** Makes a value fit to stand in raw text. It never fails, whatever a partner has put in its headers. */
export function rawText(delimiters: Delimiters): (value: string) => string {
  const { element, component, repetition, release, terminator } = delimiters;
  const marks = (release ? [release, element, component, repetition, terminator] : [element, terminator]).filter(
    Boolean,
  );
  return (value) => {
    if (value.length <= MAX_LENGTH && PLAIN.test(value)) return value;
    let text = value.slice(0, MAX_LENGTH);
    for (const mark of marks) text = text.replaceAll(mark, () => (release ? release + mark : ' '));
    return text;
  };
}

/** Writes segments in raw text, without terminators. */
export function rawFormat(delimiters: Delimiters): (segment: Fields) => string {
  const text = rawText(delimiters);
  return (segment) => formatSegment(segment.tag as string, segment, delimiters, (value) => text(fieldText(value)));
}

/** A segment or composite of parts in raw text, without the empty ones at its end. It is far quicker than `rawFormat`. */
export function joined(separator: string, parts: string[]): string {
  let end = parts.length;
  while (end > 1 && parts[end - 1] === '') end--;
  let text = parts[0] ?? '';
  for (let at = 1; at < end; at++) text += separator + (parts[at] as string);
  return text;
}
