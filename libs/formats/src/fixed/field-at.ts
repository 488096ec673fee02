import { ItemError } from '#core';
import type { WriteSettings } from '../registry';
import { NEWLINES } from '../settings';
import { charsetOf, placed, recordLength, totalWidth, type Charset } from './layout';
import { numberCodec } from './numbers';
import { kindsAt } from './record-cuts';
import type { FixedWriteSettings, WriteField } from './settings';

export interface FieldAt {
  /** Names the record and the field. */
  place: string;
  /** What this or another file holds there. */
  show: (file: Buffer) => string;
}

function fieldWithin(
  fields: WriteField[],
  start: number,
  at: number,
): { field: WriteField; start: number; width: number } | undefined {
  const found = placed(fields).find(({ offset, width }) => at < start + offset + width);
  if (!found) return undefined;
  const { field, offset, width } = found;
  if (!field.fields) return { field, start: start + offset, width };
  return fieldWithin(field.fields, at - ((at - start - offset) % totalWidth(field.fields)), at);
}

function shown(field: WriteField, bytes: Buffer, charset: Charset): string {
  const hex = `hex ${bytes.toString('hex').toUpperCase()}`;
  if (!field.type || field.type === 'text') return JSON.stringify(charset.encoding.decode(bytes)) ?? hex;
  try {
    return `${numberCodec(field, charset).read(bytes, 0) ?? 'blank'} (${hex})`;
  } catch (error) {
    if (error instanceof ItemError) return `not a number (${hex})`;
    throw error;
  }
}

/** The field that holds byte `at` of a file that was written with these settings, if it can be told. */
export function fixedFieldAt(write: WriteSettings, file: Buffer, at: number): FieldAt | undefined {
  const settings = write as FixedWriteSettings;
  const { header, trailer, newline } = settings;
  const charset = charsetOf(settings.encoding);
  const sizeOf = (fields: WriteField[]) =>
    recordLength('record', fields, settings.length) + (newline === 'none' ? 0 : NEWLINES[newline].length);

  for (let start = 0, number = 1; start <= at; number++) {
    const isLast = trailer && start + sizeOf(trailer) === file.length;
    const fields = (start === 0 && header) || (isLast && trailer) || kindsAt(settings, file, start)[0];
    if (!fields) return undefined;
    const end = start + sizeOf(fields);
    if (at >= end) {
      start = end;
      continue;
    }
    const rest = start + totalWidth(fields);
    const filler: WriteField = {};
    const found = fieldWithin(fields, start, at) ?? { field: filler, start: rest, width: end - rest };
    const role = fields === header ? ' (the header)' : fields === trailer ? ' (the trailer)' : '';
    return {
      place: `record ${number}${role}, ${found.field.value === undefined ? 'filler' : `field ${found.field.value}`}`,
      show(other) {
        const bytes = other.subarray(found.start, found.start + found.width);
        return bytes.length < found.width ? 'the end of the file' : shown(found.field, bytes, charset);
      },
    };
  }
  return undefined;
}
