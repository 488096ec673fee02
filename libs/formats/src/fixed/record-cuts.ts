import { encodingNamed } from '../encoding';
import { placed, recordsOf, totalWidth } from './layout';
import type { FixedReadSettings, FixedWriteSettings, ReadField, WriteField } from './settings';

type Field = ReadField & WriteField;

/** The text that a field holds in every record of its kind. */
function markOf({ equals, value = '' }: Field): string | undefined {
  return equals ?? /^\s*(["'])([^"'\\]*)\1\s*$/.exec(value)?.[2];
}

/**
 * Cuts records that have no line ends apart, for showing them. `bytes` is the start of content of `sizeBytes`, which has
 * the header and trailer if it is `framed`. From a record whose kind cannot be told, the rest stays in one piece.
 */
export function cutRecords(
  settings: FixedReadSettings | FixedWriteSettings,
  bytes: Buffer,
  { framed, sizeBytes }: { framed: boolean; sizeBytes: number },
): Buffer[] {
  if (settings.newline !== 'none') return [bytes];
  const { decode } = encodingNamed(settings.encoding);
  const lengthOf = (fields: Field[]) => settings.length ?? totalWidth(fields);
  const kinds = recordsOf<Field>(settings).map(({ fields }) => ({
    length: lengthOf(fields),
    marks: placed(fields).flatMap(({ field, offset, width }) => {
      const text = markOf(field);
      return text === undefined ? [] : { text: text.trim(), offset, width };
    }),
  }));
  const lengthAt = (at: number): number | undefined => {
    if (framed && at === 0 && settings.header) return lengthOf(settings.header);
    if (framed && settings.trailer && sizeBytes - at === lengthOf(settings.trailer)) return sizeBytes - at;
    const marked = kinds.filter(({ marks }) =>
      marks.every(({ text, offset, width }) => decode(bytes, at + offset, at + offset + width)?.trim() === text),
    );
    const lengths = new Set((marked.length > 0 ? marked : kinds).map(({ length }) => length));
    return lengths.size === 1 ? [...lengths][0] : undefined;
  };

  const records: Buffer[] = [];
  for (let at = 0; at < bytes.length;) records.push(bytes.subarray(at, (at += lengthAt(at) ?? bytes.length)));
  return records;
}
