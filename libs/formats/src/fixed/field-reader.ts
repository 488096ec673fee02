import { decimalValue, ItemError, setField, UsageError, type Fields, type Value } from '#core';
import { failedAt } from '../faults';
import { misfit } from '../text/encoding';
import { isNumeric, placed, textReader, totalWidth, type Charset } from './layout';
import { numberCodec } from './numbers';
import type { Field } from './settings';
import { countersOf, usedSlots, type Counters } from './variable-groups';

type ReadValue = (bytes: Buffer, at: number) => Value;
/** Adds what it reads to `values`. */
type ReadInto = (bytes: Buffer, at: number, values: Fields) => Fields;

interface Context {
  charset: Charset;
  counters: Counters;
  /** Where the record that is being read starts, and its current slot at each depth. */
  starts: number[];
  depth: number;
  /** The fields are those of an alternative, so their bytes may be another's. */
  isShared?: boolean;
}

const CONTROL = /\p{Cc}/u;

/** Reads a record that has its full layout. Fails with an `ItemError` that names the field. */
export function fieldsReader(fields: Field[], charset: Charset): (bytes: Buffer, at: number) => Fields {
  const starts = [0];
  const read = membersReader(fields, { charset, counters: countersOf(fields, charset), starts, depth: 0 });
  return (bytes, at) => {
    starts[0] = at;
    return read(bytes, at, {});
  };
}

/** The names that these fields give to the object that they are in. */
function namesOf(fields: Field[]): string[] {
  return fields.flatMap(({ name, fields: members, either }) => name ?? namesOf(members ?? either ?? []));
}

function membersReader(fields: Field[], context: Context): ReadInto {
  const names = new Set<string>();
  for (const name of namesOf(fields)) {
    if (names.has(name)) throw new UsageError(`two fields are named "${name}"; leave out the name of a filler`);
    names.add(name);
  }
  type Column = { name: string; offset: number; read: ReadValue } | { name: undefined; offset: number; read: ReadInto };
  const columns = placed(fields).flatMap(({ field, offset }): Column[] => {
    const { name, fields: members, either } = field;
    if (name !== undefined) return [{ name, offset, read: valueReader(field, context) }];
    if (either) return [{ name, offset, read: alternativesReader(either, context) }];
    return members && !field.repeat ? [{ name, offset, read: membersReader(members, context) }] : [];
  });
  return (bytes, at, values) => {
    for (const { name, offset, read } of columns) {
      if (name === undefined) {
        read(bytes, at + offset, values);
        continue;
      }
      try {
        setField(values, name, read(bytes, at + offset));
      } catch (error) {
        throw failedAt(`field "${name}"`, error);
      }
    }
    return values;
  };
}

function valueReader(field: Field, context: Context): ReadValue {
  const { charset, isShared } = context;
  if (field.fields) return groupReader(field, field.fields, context);
  if (isNumeric(field)) {
    const codec = numberCodec(field, charset);
    return (bytes, at) => {
      const decimal = codec.read(bytes, at);
      return decimal === null ? null : decimalValue(decimal);
    };
  }
  if (!isShared) {
    return textReader(field, charset, () => {
      throw new ItemError(`it ${misfit(charset.encoding)}`);
    });
  }
  const read = textReader(field, charset, () => null);
  return (bytes, at) => {
    const text = read(bytes, at);
    return text !== null && CONTROL.test(text) ? null : text;
  };
}

function groupReader(group: Field, fields: Field[], context: Context): ReadValue {
  const { repeat, bare } = group;
  const { counters, starts } = context;
  const depth = context.depth + (repeat ? 1 : 0);
  const inner = { ...context, depth };
  const members = bare ? undefined : membersReader(fields, inner);
  const read: ReadValue = members ? (bytes, at) => members(bytes, at, {}) : valueReader(fields[0] as Field, inner);
  if (!repeat) return read;
  const slotBytes = totalWidth(fields);
  const counter = counters.get(group);
  return (bytes, at) => {
    const used = counter ? usedSlots(group, counter, bytes, starts) : repeat;
    const entries: Value[] = [];
    for (let slot = 0; slot < used; slot++) entries.push(read(bytes, (starts[depth] = at + slot * slotBytes)));
    return entries;
  };
}

/** An alternative that does not fit the bytes is null. It is a fault only if none fits. */
function alternativesReader(either: Field[], context: Context): ReadInto {
  const alternatives = either.map((field) => ({
    names: namesOf([field]),
    isText: field.name !== undefined && !field.fields && !isNumeric(field),
    read: membersReader([field], { ...context, isShared: true }),
  }));
  return (bytes, at, values) => {
    let fits = false;
    let fault: ItemError | undefined;
    for (const { names, isText, read } of alternatives) {
      try {
        read(bytes, at, values);
        fits ||= !isText || values[names[0] as string] !== null;
      } catch (error) {
        if (!(error instanceof ItemError)) throw error;
        fault ??= error;
        for (const name of names) setField(values, name, null);
      }
    }
    if (fits) return values;
    const tried = namesOf(either).join(', ');
    throw new ItemError(`the bytes fit none of ${tried}: ${fault?.message ?? 'they are not text'}`);
  };
}
