import { encodingNamed } from '../encoding';
import { NEWLINES } from '../settings';
import { placed, recordsOf, totalWidth } from './layout';
import type { FixedReadSettings, FixedWriteSettings, ReadField, WriteField } from './settings';

type Field = ReadField & WriteField;

/** The text that a field holds in every record of its kind. */
function markOf({ equals, value = '' }: Field): string | undefined {
  return equals ?? /^\s*(["'])([^"'\\]*)\1\s*$/.exec(value)?.[2];
}

function isRaw({ type }: Field): boolean {
  return type === 'packed' || type === 'binary';
}

/**
 * Cuts records apart for showing them, without their line ends. Gives nothing where the lines are the records already,
 * as no packed or binary field can look like a line end. `bytes` is the start of content of `sizeBytes`, which has the
 * header and trailer if it is `framed`. A record whose kind cannot be told reaches to the next line end, or else the end.
 */
export function cutRecords(
  settings: FixedReadSettings | FixedWriteSettings,
  bytes: Buffer,
  { framed, sizeBytes }: { framed: boolean; sizeBytes: number },
): Buffer[] | undefined {
  const { header = [], trailer = [], newline } = settings;
  const all: Field[] = [...header, ...trailer, ...recordsOf<Field>(settings).flatMap(({ fields }) => fields)];
  if (newline !== 'none' && !all.some(isRaw)) return undefined;
  const { decode } = encodingNamed(settings.encoding);
  const endBytes = newline === 'none' ? 0 : NEWLINES[newline].length;
  const lengthOf = (fields: Field[]) => settings.length ?? totalWidth(fields);
  const kinds = recordsOf<Field>(settings).map(({ fields }) => ({
    fields,
    marks: placed(fields).flatMap(({ field, offset, width }) => {
      const text = markOf(field);
      return text === undefined ? [] : { text: text.trim(), offset, width };
    }),
  }));
  const fieldsAt = (at: number): Field[] | undefined => {
    if (framed && at === 0 && settings.header) return header;
    if (framed && settings.trailer && sizeBytes - at - endBytes === lengthOf(trailer)) return trailer;
    const marked = kinds.filter(({ marks }) =>
      marks.every(({ text, offset, width }) => decode(bytes, at + offset, at + offset + width)?.trim() === text),
    );
    const possible = (marked.length > 0 ? marked : kinds).map(({ fields }) => fields);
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
