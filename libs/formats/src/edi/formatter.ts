import { ItemError, toDecimal, type Fields, type Value } from '#core';
import { characterName } from '../faults';
import { fieldText } from '../text/field-text';
import { formatSegment, type Delimiters } from './segment';

/** Writes segments under one syntax, without terminators. A delimiter in the data is released, or is an `ItemError`. */
export function formatter(all: Delimiters, repeats: boolean, decimalMark = '.'): (segment: Fields) => string {
  const delimiters = repeats ? all : { ...all, repetition: '' };
  const marks = Object.values(delimiters).join('');
  const special = new RegExp(
    `[${[...marks].map((mark) => `\\x${Buffer.from(mark).toString('hex')}`).join('')}\\r\\n\\x85]`,
  );
  const everySpecial = new RegExp(special, 'g');
  function escape(mark: string): string {
    if (!marks.includes(mark) || mark === '\n') throw new ItemError('a line break cannot be written within a segment');
    if (all.release !== '') return all.release + mark;
    throw new ItemError(
      `it holds the delimiter ${characterName(mark)}, which X12 cannot escape; choose other "delimiters"`,
    );
  }
  function textOf(value: Value): string {
    const text = typeof value === 'string' ? value : (toDecimal(value)?.replace('.', decimalMark) ?? fieldText(value));
    return special.test(text) ? text.replace(everySpecial, escape) : text;
  }
  return (segment) => formatSegment(segment.tag as string, segment, delimiters, textOf);
}
