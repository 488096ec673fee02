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
export function* cutRecords(
  settings: FixedReadSettings | FixedWriteSettings,
  bytes: Buffer,
  { framed, sizeBytes }: { framed: boolean; sizeBytes: number },
): Iterable<Buffer> {
  const encoding = encodingNamed(settings.encoding);
  const shapeOf = (fields: Field[]) => ({
    fields,
    length: settings.length ?? totalWidth(fields),
    rawOffset: placed(fields).find(({ field }) => isRaw(field))?.offset ?? Infinity,
  });
  const [header, trailer] = [settings.header, settings.trailer].map((fields) => framed && fields && shapeOf(fields));
  const kinds = recordsOf<Field>(settings).map(({ fields }) => shapeOf(fields));
  const endBytes = settings.newline === 'none' ? 0 : NEWLINES[settings.newline].length;
  const shapeAt = (at: number) => {
    if (header && at === 0) return header;
    if (trailer && sizeBytes - at - endBytes === trailer.length) return trailer;
    if (kinds.length === 1) return kinds[0];
    const marked = kinds.filter(({ fields }) => holdsMarks(fields, encoding, bytes, at));
    const [first, ...others] = marked.length > 0 ? marked : kinds;
    return others.every(({ length }) => length === first?.length) ? first : undefined;
  };

  const characters = Array.from({ length: 256 }, (_, byte) => encoding.decode(Buffer.of(byte)) ?? '');
  const lineEnds = characters.map((character) => /[\r\n\u0085]/.test(character));
  const characterAt = (at: number) => (at < bytes.length ? characters[bytes[at] as number] : '\n');
  const endsLine = (at: number) => at >= bytes.length || lineEnds[bytes[at] as number];
  for (let at = 0; at < bytes.length;) {
    const shape = shapeAt(at);
    let end = at + (shape?.length ?? bytes.length);
    if (endBytes > 0) {
      let lineEnd = at;
      while (!endsLine(lineEnd)) lineEnd++;
      if (lineEnd < at + (shape?.rawOffset ?? Infinity) || end > sizeBytes || !endsLine(end)) end = lineEnd;
    }
    yield bytes.subarray(at, end);
    at = endBytes === 0 ? end : end + (characterAt(end) === '\r' && characterAt(end + 1) === '\n' ? 2 : 1);
  }
}
