import { ItemError } from '#core';
import { charsetOf, isFilledWith, placed, recordsOf, totalWidth, type Charset } from './layout';
import { numberCodec } from './numbers';
import { holdsMarks, markOf, type Field } from './record-cuts';
import type { FixedReadSettings, FixedWriteSettings } from './settings';

const MOST_RECORDS = 200;
const MOST_VALUES = 10_000;
const MOST_HEX_BYTES = 64;

/** A field's text or number, or its bytes where they are no value of its type. */
type Value = string | { hex: string };

/** Neighbouring records of one kind. */
export interface FieldTable {
  /** `header`, `trailer`, `record`, the `each` of a kind of record, or `unknown` where no layout fits. */
  kind: string;
  /** The number of its first record, from 1. */
  first: number;
  /** `offset` counts bytes from 0. */
  fields: { name: string; type: string; offset: number; width: number }[];
  records: Value[][];
}

type Column = FieldTable['fields'][number] & { read: (record: Buffer) => Value };

interface Kind {
  name: string;
  fields: Field[];
  columns: Column[];
  length: number;
  isMarked: boolean;
}

function hexOf(bytes: Buffer): Value {
  const hex = bytes.toString('hex', 0, MOST_HEX_BYTES).toUpperCase();
  return { hex: bytes.length > MOST_HEX_BYTES ? `${hex}…` : hex };
}

function valueReader(field: Field, width: number, charset: Charset): (bytes: Buffer) => Value {
  if ((field.type ?? 'text') === 'text') return (bytes) => charset.encoding.decode(bytes)?.trimEnd() ?? hexOf(bytes);
  const codec = numberCodec(field, charset);
  return (bytes) => {
    try {
      return bytes.length < width ? hexOf(bytes) : (codec.read(bytes, 0) ?? '');
    } catch (error) {
      if (error instanceof ItemError) return hexOf(bytes);
      throw error;
    }
  };
}

/** A column for each field but the fillers, and for each slot of a repeating group. */
function* columnsOf(fields: Field[], charset: Charset, start = 0, prefix = ''): Iterable<Column> {
  for (const { field, offset: own, width } of placed(fields)) {
    const [label, offset] = [
      field.name ?? field.value ?? field.each ?? (field.equals && `"${field.equals}"`),
      start + own,
    ];
    if (!label) continue;
    if (field.fields) {
      const slotBytes = totalWidth(field.fields);
      for (let slot = 0; slot * slotBytes < width; slot++)
        yield* columnsOf(field.fields, charset, offset + slot * slotBytes, `${prefix}${label}[${slot}].`);
      continue;
    }
    const readValue = valueReader(field, width, charset);
    const read = (record: Buffer) => readValue(record.subarray(offset, offset + width));
    yield { name: prefix + label, type: field.type ?? 'text', offset, width, read };
  }
}

function kindOf(name: string, fields: Field[], charset: Charset, length = totalWidth(fields)): Kind {
  const columns: Column[] = [];
  for (const column of columnsOf(fields, charset)) if (columns.push(column) === MOST_VALUES) break;
  return { name, fields, columns, length, isMarked: fields.some((field) => markOf(field) !== undefined) };
}

/** Of the kinds whose constant texts a record holds, the first that it fits best. */
function bestKind(kinds: Kind[], record: Buffer, charset: Charset): Kind | undefined {
  const possible = kinds.filter(({ fields }) => holdsMarks(fields, charset.encoding, record, 0));
  if (possible.length < 2) return possible[0];
  const misfit = ({ isMarked, length, columns }: Kind) =>
    (isMarked ? 0 : 4) +
    (length === record.length ? 0 : 2) +
    (columns.every(({ read }) => typeof read(record) === 'string') ? 0 : 1);
  return possible.reduce((best, kind) => (misfit(kind) < misfit(best) ? kind : best));
}

/**
 * The values of the first of some records, for showing them. With `framed`, they start with the header, and if they
 * are `whole`, end with the trailer. Otherwise the last is cut short. Nothing in them makes it fail.
 */
export function fieldTables(
  settings: FixedReadSettings | FixedWriteSettings,
  all: Iterable<Buffer>,
  { framed, whole }: { framed: boolean; whole: boolean },
): FieldTable[] {
  const charset = charsetOf(settings.encoding);
  const frame = (name: 'header' | 'trailer') =>
    framed && settings[name] ? [kindOf(name, settings[name], charset, settings.length)] : [];
  const [header, trailer] = [frame('header'), frame('trailer')];
  const kinds = recordsOf<Field>(settings).map(({ each = 'record', fields }) =>
    kindOf(each, fields, charset, settings.length),
  );
  // Files that were joined have a header and trailer each.
  const within = [...kinds, ...[...header, ...trailer].filter(({ fields }) => fields.some(({ equals }) => equals))];

  const records: Buffer[] = [];
  for (const record of all) if (records.push(record) > MOST_RECORDS) break;
  const isEnd = whole && records.length <= MOST_RECORDS;
  if (!isEnd) records.pop();

  const tables: FieldTable[] = [];
  let [last, values]: [Kind | undefined, number] = [undefined, 0];
  for (const [at, record] of records.entries()) {
    const expected = at === 0 && header.length > 0 ? header : isEnd && at === records.length - 1 ? trailer : [];
    const kind = bestKind(expected, record, charset) ?? bestKind(within, record, charset);
    const columns = kind?.columns ?? [];
    // What no field covers is shown too, since it is often why a record cannot be read.
    const end = kind?.length ?? 0;
    const hasRest = !kind || !isFilledWith(charset.space, record, end, record.length);
    const rest = { name: 'rest', type: 'unknown', offset: end, width: record.length - end };
    if (at === 0 || kind !== last || hasRest) {
      const fields = columns.map(({ name, type, offset, width }) => ({ name, type, offset, width }));
      tables.push({
        kind: kind?.name ?? 'unknown',
        first: at + 1,
        fields: hasRest ? [...fields, rest] : fields,
        records: [],
      });
    }
    tables
      .at(-1)
      ?.records.push([...columns.map(({ read }) => read(record)), ...(hasRest ? [hexOf(record.subarray(end))] : [])]);
    last = hasRest ? undefined : kind;
    if ((values += columns.length) >= MOST_VALUES) break;
  }
  return tables;
}
