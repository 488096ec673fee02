// Groups with a count. Offsets are those of the full layout, in which every slot has its bytes.
import { ItemError, UsageError } from '#core';
import { failedAt } from '../faults';
import { flattened, isNumeric, isVariable, labelOf, placed, textReader, totalWidth, type Charset } from './layout';
import { numberCodec } from './numbers';
import type { Field } from './settings';

/** The field that says how many slots of a group are in use. */
export interface Counter {
  field: Field;
  /** How many repeating groups are around it. */
  depth: number;
  /** From the start of its slot, or of the record. */
  offset: number;
  /** Empty if it is blank. */
  read: (bytes: Buffer, at: number) => string;
}

/** By group. */
export type Counters = Map<Field, Counter>;

/** A group is counted by the nearest field before it that has the name, also in a group around it. */
export function countersOf(fields: Field[], charset: Charset): Counters {
  const counters: Counters = new Map();
  function visit(members: Field[], depth: number, outer: Map<string | undefined, Omit<Counter, 'read'>>): void {
    const earlier = new Map(outer);
    for (const { field, offset } of flattened(placed(members))) {
      if (!field.fields) {
        earlier.set(field.alias ?? labelOf(field), { field, depth, offset });
        continue;
      }
      const name = field.count ?? (field.variable ? `$count(${field.each})` : undefined);
      const found = name === undefined ? undefined : earlier.get(name);
      if (found) counters.set(field, { ...found, read: countReader(found.field, charset) });
      else if (field.count !== undefined) {
        throw new UsageError(`"count: ${name}" of the group "${labelOf(field)}" does not name a field before it`);
      }
      visit(field.fields, depth + 1, earlier);
    }
  }
  visit(fields, 0, new Map());
  return counters;
}

function countReader(field: Field, charset: Charset): Counter['read'] {
  if (isNumeric(field)) {
    const codec = numberCodec(field, charset);
    return (bytes, at) => codec.read(bytes, at) ?? '';
  }
  const read = textReader(field, charset, () => 'not text');
  return (bytes, at) => read(bytes, at).trim();
}

/** `starts` has where the record starts, and the current slot at each depth. */
export function usedSlots(group: Field, counter: Counter, bytes: Buffer, starts: number[]): number {
  const { count, repeat = 0, variable } = group;
  let said: string;
  try {
    said = counter.read(bytes, (starts[counter.depth] as number) + counter.offset);
  } catch (error) {
    throw failedAt(`field "${count}"`, error);
  }
  const used = said === '' && variable ? NaN : Number(said);
  if (Number.isInteger(used) && used >= 0 && used <= repeat) return used;
  throw new ItemError(`"${count}" is ${said || 'blank'}, and the group has ${repeat} slots`);
}

/** A record that was spread out over the full layout. */
export interface Expanded {
  /** Holds until the next record is expanded. Unused slots have any bytes. */
  full: Buffer;
  /** The bytes that are in use: `offset` in the layout, and `from` in the record. */
  stretches: { offset: number; from: number; width: number }[];
  /** What the record takes by its counts. Where it has less, spaces stand for the rest. */
  length: number;
}

interface VariableGroup {
  group: Field;
  offset: number;
  width: number;
  slotBytes: number;
  inner: VariableGroup[];
}

/** The repeating groups that are variable, or have such a group in them. */
function variableGroups(fields: Field[]): VariableGroup[] {
  return flattened(placed(fields)).flatMap(({ field: group, offset, width }) =>
    group.fields && isVariable(group)
      ? { group, offset, width, slotBytes: totalWidth(group.fields), inner: variableGroups(group.fields) }
      : [],
  );
}

/** Undefined if no group is variable. Expanding fails with an `ItemError` for a count that is wrong or unknown. */
export function expander(
  fields: Field[],
  charset: Charset,
): ((bytes: Buffer, start: number, end: number) => Expanded) | undefined {
  const groups = variableGroups(fields);
  if (groups.length === 0) return undefined;
  const counters = countersOf(fields, charset);
  const full = Buffer.alloc(totalWidth(fields));
  const starts = [0];

  return (bytes, start, end) => {
    const stretches: Expanded['stretches'] = [];
    let [offset, length] = [0, 0];

    function takeUpTo(until: number): void {
      const width = until - offset;
      const copied = bytes.copy(full, offset, Math.min(start + length, end), Math.min(start + length + width, end));
      if (copied < width) full.fill(charset.space, offset + copied, until);
      stretches.push({ offset, from: length, width });
      offset = until;
      length += width;
    }

    function slotsInUse(group: Field): number {
      const counter = counters.get(group);
      if (!counter) throw new ItemError('a variable group has no "count"');
      try {
        return usedSlots(group, counter, full, starts);
      } catch (error) {
        // The record has ended before this group, which is the fault to name.
        if (error instanceof ItemError && start + length > end) return 0;
        throw error;
      }
    }

    function walk(within: VariableGroup[], depth: number): void {
      for (const { group, offset: own, width, slotBytes, inner } of within) {
        const at = (starts[depth] as number) + own;
        takeUpTo(at);
        const used = group.variable ? slotsInUse(group) : width / slotBytes;
        for (let slot = 0; inner.length > 0 && slot < used; slot++) {
          starts[depth + 1] = at + slot * slotBytes;
          walk(inner, depth + 1);
        }
        takeUpTo(at + used * slotBytes);
        offset = at + width;
      }
    }

    walk(groups, 0);
    takeUpTo(full.length);
    return { full, stretches, length };
  };
}
