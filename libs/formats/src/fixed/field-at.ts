import { ItemError } from '#core';
import type { WriteSettings } from '../registry';
import { charsetOf, labelOf, membersOf, placed, recordsOf, totalWidth, type Charset, type Place } from './layout';
import { numberCodec } from './numbers';
import { markTest } from './record-cuts';
import { framer, PREFIX_BYTES, prefixedLength } from './record-ends';
import type { FixedWriteSettings, WriteField } from './settings';
import { shownLayout } from './shown-layout';

export interface FieldAt {
  /** Names the record and the field. */
  place: string;
  /** What this or another file holds there. */
  show: (file: Buffer) => string;
}

/** Of alternatives, the first that reaches that far counts. */
function fieldWithin(places: Place[], at: number): Place | undefined {
  const found = places.find(({ offset, width }) => at < offset + width);
  if (found?.field.either) return fieldWithin(membersOf(found), at);
  if (!found?.field.fields) return found;
  const { fields } = found.field;
  const inner = fieldWithin(placed(fields, at - ((at - found.offset) % totalWidth(fields))), at);
  return inner?.field.path?.length === 0 ? { ...inner, field: { ...inner.field, path: found.field.path } } : inner;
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
  const charset = charsetOf(settings.encoding);
  const kindOf = (fields: WriteField[], role = '') => ({
    fields,
    role,
    layoutOf: shownLayout(fields, charset),
    holdsMarks: markTest(fields, charset),
  });
  const header = settings.header && kindOf(settings.header, ' (the header)');
  const trailer = settings.trailer && kindOf(settings.trailer, ' (the trailer)');
  const kinds = recordsOf(settings).map(({ fields }) => kindOf(fields));
  const aroundBytes = Buffer.concat(framer(settings.newline, charset)(Buffer.alloc(0))).length;
  const prefixBytes = settings.newline === 'rdw' ? PREFIX_BYTES : 0;
  const trailerBytes = trailer && (settings.length ?? totalWidth(trailer.fields)) + aroundBytes;

  for (let start = 0, number = 1; start <= at; number++) {
    const first = start + prefixBytes;
    const kind =
      (start === 0 && header) ||
      (file.length - start === trailerBytes && trailer) ||
      kinds.find(({ holdsMarks }) => holdsMarks?.(file, first) ?? true);
    const layout = kind?.layoutOf(file.subarray(first));
    if (!kind || !layout) return undefined;
    const end =
      start + ((prefixBytes > 0 && prefixedLength(file, start)) || (settings.length ?? layout.length) + aroundBytes);
    if (at >= end) {
      start = end;
      continue;
    }
    const inLayout = layout.inLayout(at - first);
    const within = inLayout === undefined ? undefined : fieldWithin(placed(kind.fields), inLayout);
    const rest = first + layout.length;
    const found: Place = within
      ? { ...within, offset: first + (layout.inRecord(within.offset) ?? 0) }
      : at < first
        ? { field: { type: 'binary', sign: 'none', width: 2 }, offset: at - ((at - start) % 2), width: 2 }
        : { field: {}, offset: rest, width: end - rest };
    const label = labelOf(found.field);
    return {
      place: `record ${number}${kind.role}, ${at < first ? 'length prefix' : label ? `field ${label}` : 'filler'}`,
      show(other) {
        const bytes = other.subarray(found.offset, found.offset + found.width);
        return bytes.length < found.width ? 'the end of the file' : shown(found.field, bytes, charset);
      },
    };
  }
  return undefined;
}
