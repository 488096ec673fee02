import { isDeepStrictEqual } from 'node:util';
import { ItemError } from '#core';
import {
  charsetOf,
  contains,
  isFilledWith,
  labelOf,
  membersOf,
  placed,
  recordsOf,
  totalWidth,
  type Charset,
  type Place,
} from './layout';
import { numberCodec } from './numbers';
import { markTest } from './record-cuts';
import type { Field, FixedReadSettings, FixedWriteSettings } from './settings';
import { shownLayout } from './shown-layout';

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

type Column = FieldTable['fields'][number] & { read: (bytes: Buffer) => Value };

interface Kind {
  name: string;
  fields: Field[];
  holdsMarks: ReturnType<typeof markTest>;
  /** The columns and the length that this record has, by its counts. */
  shapeOf(record: Buffer): { columns: Column[]; length: number };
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
function* columnsOf(places: Place[], charset: Charset, prefix = ''): Iterable<Column> {
  for (const place of places) {
    const { field, offset, width } = place;
    const { fields, either, repeat, bare } = field;
    const label = labelOf(field) ?? (field.equals && `"${field.equals}"`);
    if ((fields ?? either) && !repeat)
      yield* columnsOf(membersOf(place), charset, label ? `${prefix}${label}.` : prefix);
    else if (label === undefined) continue;
    else if (fields && repeat) {
      const members = bare ? fields.map((member) => ({ ...member, name: '' })) : fields;
      for (let slot = 0; slot < repeat; slot++)
        yield* columnsOf(placed(members, offset + (slot * width) / repeat), charset, `${prefix}${label}[${slot}].`);
    } else {
      const name = label ? prefix + label : prefix.slice(0, -1);
      yield { name, type: field.type ?? 'text', offset, width, read: valueReader(field, width, charset) };
    }
  }
}

function kindOf(name: string, fields: Field[], charset: Charset, length: number | undefined): Kind {
  const all: Column[] = [];
  for (const column of columnsOf(placed(fields), charset)) if (all.push(column) === MOST_VALUES) break;
  const layoutOf = shownLayout(fields, charset);
  return {
    name,
    fields,
    holdsMarks: markTest(fields, charset),
    shapeOf(record) {
      const layout = layoutOf(record);
      const columns = all.flatMap((column) => {
        const offset = layout ? layout.inRecord(column.offset) : column.offset;
        return offset === undefined ? [] : offset === column.offset ? column : { ...column, offset };
      });
      return { columns, length: length ?? layout?.length ?? totalWidth(fields) };
    },
  };
}

function valuesOf(columns: Column[], record: Buffer): Value[] {
  return columns.map(({ read, offset, width }) => read(record.subarray(offset, offset + width)));
}

/** Of the kinds whose constant texts a record holds, the first that it fits best. */
function bestKind(kinds: Kind[], record: Buffer): Kind | undefined {
  const possible = kinds.filter(({ holdsMarks }) => holdsMarks?.(record, 0) ?? true);
  if (possible.length < 2) return possible[0];
  const misfit = (kind: Kind) => {
    const { length, columns } = kind.shapeOf(record);
    return (
      (kind.holdsMarks ? 0 : 4) +
      (length === record.length ? 0 : 2) +
      (valuesOf(columns, record).every((value) => typeof value === 'string') ? 0 : 1)
    );
  };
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
  const kinds = recordsOf(settings).map(({ each = 'record', fields }) =>
    kindOf(each, fields, charset, settings.length),
  );
  // Files that were joined have a header and trailer each.
  const hasEquals = (field: Field) => contains(field, ({ equals }) => Boolean(equals));
  const within = [...kinds, ...[...header, ...trailer].filter(({ fields }) => fields.some(hasEquals))];

  const records: Buffer[] = [];
  for (const record of all) if (records.push(record) > MOST_RECORDS) break;
  const isEnd = whole && records.length <= MOST_RECORDS;
  if (!isEnd) records.pop();

  const tables: FieldTable[] = [];
  let [last, values]: [Kind | undefined, number] = [undefined, 0];
  for (const [at, record] of records.entries()) {
    const expected = at === 0 && header.length > 0 ? header : isEnd && at === records.length - 1 ? trailer : [];
    const kind = bestKind(expected, record) ?? bestKind(within, record);
    const { columns = [], length: end = 0 } = kind?.shapeOf(record) ?? {};
    const fields = columns.map(({ name, type, offset, width }) => ({ name, type, offset, width }));
    // What no field covers is shown too, since it is often why a record cannot be read.
    const hasRest = !kind || !isFilledWith(charset.space, record, end, record.length);
    const rest = { name: 'rest', type: 'unknown', offset: end, width: record.length - end };
    if (at === 0 || kind !== last || hasRest || !isDeepStrictEqual(fields, tables.at(-1)?.fields)) {
      tables.push({
        kind: kind?.name ?? 'unknown',
        first: at + 1,
        fields: hasRest ? [...fields, rest] : fields,
        records: [],
      });
    }
    tables.at(-1)?.records.push([...valuesOf(columns, record), ...(hasRest ? [hexOf(record.subarray(end))] : [])]);
    last = hasRest ? undefined : kind;
    if ((values += columns.length) >= MOST_VALUES) break;
  }
  return tables;
}
