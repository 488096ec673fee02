import {
  charsetOf,
  flattened,
  isNumeric,
  isRaw,
  placed,
  rawOffsetOf,
  recordsOf,
  type Charset,
  type Place,
} from './layout';
import { endsLines, framer, prefixedLength, PREFIX_BYTES } from './record-ends';
import { markBytes } from './record-reader';
import type { Field, FixedReadSettings, FixedWriteSettings } from './settings';
import { shownLayout } from './shown-layout';

/** The text that a field holds in every record of its kind. */
function markOf({ field, width }: Place, { encoding }: Charset): string | undefined {
  const { equals, value = '', path, initial } = field;
  if (isNumeric(field)) return equals;
  if (!path && initial?.length === 2 * width) return encoding.decode(Buffer.from(initial, 'hex'));
  return equals ?? /^\s*(["'])([^"'\\]*)\1\s*$/.exec(value)?.[2];
}

/** Tells whether the record at `at` holds the constants of these fields. Undefined if they have none. */
export function markTest(fields: Field[], charset: Charset): ((bytes: Buffer, at: number) => boolean) | undefined {
  const tests = flattened(placed(fields).filter(({ field }) => !field.either)).flatMap((place) => {
    const mark = markOf(place, charset)?.trim();
    if (mark === undefined) return [];
    const holds = isNumeric(place.field)
      ? (own: Buffer) => own.equals(markBytes(place, charset))
      : (own: Buffer) => charset.encoding.decode(own)?.trim() === mark;
    return (bytes: Buffer, at: number) => holds(bytes.subarray(at + place.offset, at + place.offset + place.width));
  });
  return tests.length > 0 ? (bytes, at) => tests.every((test) => test(bytes, at)) : undefined;
}

/** Whether lines of text are the records, as no packed or binary field can look like a line end. */
export function areRecordsLines(settings: FixedReadSettings | FixedWriteSettings): boolean {
  const { header = [], trailer = [], newline } = settings;
  const kinds = recordsOf(settings).map(({ fields }) => fields);
  return endsLines(newline) && ![header, trailer, ...kinds].flat().some(isRaw);
}

/**
 * Cuts records apart for showing them, without line ends or prefixes. `bytes` is the start of content of `sizeBytes`, which has
 * the header and trailer if it is `framed`. A record whose kind cannot be told reaches to the next line end, or else the end.
 */
export function* cutRecords(
  settings: FixedReadSettings | FixedWriteSettings,
  bytes: Buffer,
  { framed, sizeBytes }: { framed: boolean; sizeBytes: number },
): Iterable<Buffer> {
  if (settings.newline === 'rdw') {
    yield* prefixedRecords(bytes);
    return;
  }
  const charset = charsetOf(settings.encoding);
  const { encoding } = charset;
  const shapeOf = (fields: Field[]) => {
    const layoutOf = shownLayout(fields, charset);
    return {
      holdsMarks: markTest(fields, charset),
      lengthAt: (at: number) => settings.length ?? layoutOf(bytes.subarray(at))?.length,
      rawOffset: rawOffsetOf(fields) ?? Infinity,
    };
  };
  const [header, trailer] = [settings.header, settings.trailer].map((fields) => framed && fields && shapeOf(fields));
  const kinds = recordsOf(settings).map(({ fields }) => shapeOf(fields));
  const endBytes = Buffer.concat(framer(settings.newline, charset)(Buffer.alloc(0))).length;
  const shapeAt = (at: number) => {
    if (header && at === 0) return header;
    if (trailer && sizeBytes - at - endBytes === trailer.lengthAt(at)) return trailer;
    if (kinds.length === 1) return kinds[0];
    const marked = kinds.filter(({ holdsMarks }) => holdsMarks?.(bytes, at) ?? true);
    const [first, ...others] = marked.length > 0 ? marked : kinds;
    return others.every(({ lengthAt }) => lengthAt(at) === first?.lengthAt(at)) ? first : undefined;
  };

  const characters = Array.from({ length: 256 }, (_, byte) => encoding.decode(Buffer.of(byte)) ?? '');
  const lineEnds = characters.map((character) => /[\r\n\u0085]/.test(character));
  const characterAt = (at: number) => (at < bytes.length ? characters[bytes[at] as number] : '\n');
  const endsLine = (at: number) => at >= bytes.length || lineEnds[bytes[at] as number];
  for (let at = 0; at < bytes.length;) {
    const shape = shapeAt(at);
    let end = at + (shape?.lengthAt(at) || bytes.length);
    if (endBytes > 0) {
      let lineEnd = at;
      while (!endsLine(lineEnd)) lineEnd++;
      if (lineEnd < at + (shape?.rawOffset ?? Infinity) || end > sizeBytes || !endsLine(end)) end = lineEnd;
    }
    yield bytes.subarray(at, end);
    at = endBytes === 0 ? end : end + (characterAt(end) === '\r' && characterAt(end + 1) === '\n' ? 2 : 1);
  }
}

/** From a prefix that is none, the rest is one record. */
function* prefixedRecords(bytes: Buffer): Iterable<Buffer> {
  for (let at = 0; at < bytes.length;) {
    const length = prefixedLength(bytes, at);
    yield length ? bytes.subarray(at + PREFIX_BYTES, at + length) : bytes.subarray(at);
    at += length ?? bytes.length;
  }
}
