import type { Fields, Value } from '#core';
import { fieldText } from '../../text/field-text';
import { formatSegment, type Delimiters } from '../segment';

/** The reference of an acknowledgement until it has its place in a batch. */
export const FIRST_REFERENCE = '000001';
/** No element that is repeated to its sender may be longer, in bytes. */
const MAX_LENGTH = 140;
/** No delimiter is one of these. */
const PLAIN = /^[A-Z\d]*$/;

/** Writes segments in raw text, without terminators. It never fails, whatever a partner has put in its headers. */
export function rawFormat(delimiters: Delimiters): (segment: Fields) => string {
  const { element, component, repetition, release, terminator } = delimiters;
  function textOf(value: Value): string {
    if (value === '') return value;
    let text = fieldText(value).slice(0, MAX_LENGTH);
    if (PLAIN.test(text)) return text;
    for (const mark of release ? [release, element, component, repetition, terminator] : [element, terminator])
      if (mark) text = text.replaceAll(mark, () => (release ? release + mark : ' '));
    return text;
  }
  return (segment) => formatSegment(segment.tag as string, segment, delimiters, textOf);
}
