import { NEWLINES } from '../settings';
import { encodingNamed, type Encoding } from '../text/encoding';
import { placed, recordsOf, totalWidth } from './layout';
import type { FixedReadSettings, FixedWriteSettings, ReadField, WriteField } from './settings';

export type Field = ReadField & WriteField;

/** The text that a field holds in every record of its kind. */
export function markOf({ equals, value = '', type = 'text' }: Field): string | undefined {
  return equals ?? (type === 'text' ? /^\s*(["'])([^"'\\]*)\1\s*$/.exec(value)?.[2] : undefined);
}

/** Whether the record at `at` holds the constant texts of these fields. */
export function holdsMarks(fields: Field[], { decode }: Encoding, bytes: Buffer, at: number): boolean {
  return placed(fields).every(({ field, offset, width }) => {
    const mark = markOf(field)?.trim();
    return mark === undefined || decode(bytes, at + offset, at + offset + width)?.trim() === mark;
  });
}

/** The kinds of record whose constant texts the record at `at` holds. */
export function kindsAt(settings: FixedReadSettings | FixedWriteSettings, bytes: Buffer, at: number): Field[][] {
  const encoding = encodingNamed(settings.encoding);
  return recordsOf<Field>(settings)
    .map(({ fields }) => fields)
    .filter((fields) => holdsMarks(fields, encoding, bytes, at));
}

function isRaw({ type, fields = [] }: Field): boolean {
  return type === 'packed' || type === 'binary' || fields.some(isRaw);
}

/** Whether lines of text are the records, as no packed or binary field can look like a line end. */
export function areRecordsLines(settings: FixedReadSettings | FixedWriteSettings): boolean {
  const { header = [], trailer = [], newline } = settings;
  const kinds = recordsOf<Field>(settings).map(({ fields }) => fields);
  return newline !== 'none' && ![header, trailer, ...kinds].flat().some(isRaw);
}

/**
 * Cuts records apart for showing them, without their line ends. `bytes` is the start of content of `sizeBytes`, which has
 * the header and trailer if it is `framed`. A record whose kind cannot be told reaches to the next line end, or else the end.
 */
export function cutRecords(
  settings: FixedReadSettings | FixedWriteSettings,
  bytes: Buffer,
  { framed, sizeBytes }: { framed: boolean; sizeBytes: number },
): Buffer[] {
  const { header = [], trailer = [], newline } = settings;
  const kinds = recordsOf<Field>(settings).map(({ fields }) => fields);
  const { decode } = encodingNamed(settings.encoding);
  const endBytes = newline === 'none' ? 0 : NEWLINES[newline].length;
  const lengthOf = (fields: Field[]) => settings.length ?? totalWidth(fields);
  const fieldsAt = (at: number): Field[] | undefined => {
    if (framed && at === 0 && settings.header) return header;
    if (framed && settings.trailer && sizeBytes - at - endBytes === lengthOf(trailer)) return trailer;
    const marked = kindsAt(settings, bytes, at);
    const possible = marked.length > 0 ? marked : kinds;
    return new Set(possible.map(lengthOf)).size === 1 ? possible[0] : undefined;
  };

  const records: Buffer[] = [];
  const characterAt = (at: number) => (at < bytes.length ? (decode(bytes, at, at + 1) ?? '') : '\n');
  const endsLine = (at: number) => /[\r\n\u0085]/.test(characterAt(at));
  for (let at = 0; at < bytes.length;) {
    const fields = fieldsAt(at);
    let end = at + (fields ? lengthOf(fields) : bytes.length);
    if (endBytes > 0) {
      let lineEnd = at;
      while (!endsLine(lineEnd)) lineEnd++;
      const rawOffset = placed(fields ?? []).find(({ field }) => isRaw(field))?.offset ?? Infinity;
      if (lineEnd < at + rawOffset || end > sizeBytes || !endsLine(end)) end = lineEnd;
    }
    records.push(bytes.subarray(at, end));
    at = endBytes === 0 ? end : end + (characterAt(end) === '\r' && characterAt(end + 1) === '\n' ? 2 : 1);
  }
  return records;
}
