import { andThen, asList, ItemError, mapInTurn, UsageError, type Eventually, type Value } from '#core';
import { compileExpression, type Bindings, type Evaluate } from '#expressions';
import { failedAt, quoted } from '../faults';
import { fieldText, refuseControls } from '../text/field-text';
import { alternativesPut } from './alternatives';
import { valueAtPath } from './item-paths';
import { isNumeric, isRightAligned, labelOf, padByte, placed, totalWidth, widthOf, type Charset } from './layout';
import { numberCodec } from './numbers';
import type { WriteField } from './settings';
import type { Counter, Counters } from './variable-groups';

export interface WriteRules extends Charset {
  /** True if records end in a line break, so that text cannot hold one. */
  lines: boolean;
  counters: Counters;
}

/** What the groups of one record note while it is written, if it has any with `count` or `variable`. */
export interface GroupNotes {
  /** Where the record starts, and the current slot at each depth. */
  starts: number[];
  /** The start and end of each run of unused slots that take no bytes, in order. */
  gaps: [start: number, end: number][];
  /** The places of the counts that a group has confirmed. */
  counted: Set<number>;
}

export type RecordBindings = Bindings & { notes?: GroupNotes };

/** A field that has a value. */
export interface Slot {
  /** Names it in errors. */
  label: string;
  offset: number;
  field: WriteField;
  evaluate: Evaluate<Value>;
  /** Writes over the blank field. */
  put(value: Value, bytes: Buffer, at: number, bindings: RecordBindings): Eventually<void>;
}

export interface RecordPlan {
  slots: Slot[];
  /** The record with no values, and its line end or length prefix. */
  blank: Buffer;
}

export function slotsOf(where: string, fields: WriteField[], rules: WriteRules, depth = 0): Slot[] {
  return placed(fields).flatMap(({ field, offset }, index): Slot[] => {
    const { either, path } = field;
    const source = field.each ?? field.value;
    const evaluate = (input: Value) => input;
    if (either) {
      const put = alternativesPut(either, {
        charset: rules,
        whole: (one) => wholePut(one, rules, depth),
        single: (one) => valuePut(one, rules, depth),
      });
      return [{ label: `${where}REDEFINES at byte ${offset + 1}`, offset, field, evaluate, put }];
    }
    const put = valuePut(field, rules, depth);
    if (path) {
      const label = path.length > 0 ? `${where}field "${labelOf(field)}"` : 'an entry';
      return [{ label, offset, field, evaluate, put: pathPut(field, path, put) }];
    }
    if (source === undefined) return [];
    const label = `${where}field ${index + 1} (${source})`;
    const { list, value } = compileExpression(source);
    return [{ label, offset, field, evaluate: field.fields ? list : value, put }];
  });
}

function valuePut(field: WriteField, rules: WriteRules, depth: number): Slot['put'] {
  if (field.fields) return groupPut(field, field.fields, rules, depth);
  return isNumeric(field) ? numberPut(field, rules) : textPut(field, widthOf(field), rules);
}

/** Writes the fields over their own blank. */
function wholePut(fields: WriteField[], rules: WriteRules, depth: number): Slot['put'] {
  const slots = slotsOf('', fields, rules, depth);
  const blank = blankOf(fields, rules);
  return (input, bytes, at, bindings) => {
    bytes.set(blank, at);
    return fill(slots, input, bindings, bytes, at);
  };
}

/** Looks the field up in its input. A count may be missing, since its group fills it in. */
function pathPut(field: WriteField, path: string[], put: Slot['put']): Slot['put'] {
  const { initial, alias, fields } = field;
  const width = widthOf(field);
  return (input, bytes, at, bindings) => {
    const value = valueAtPath(input, path);
    if (value !== undefined) return put(fields ? asList(value ?? undefined) : value, bytes, at, bindings);
    if (alias) return;
    if (!initial) throw new ItemError('the item does not have it; give it a value or null, with "map" or "values"');
    bytes.fill(initial, at, at + width, 'hex');
  };
}

/** Moves text in quotes into the blank, where it is written once. Fails with a `UsageError` if it does not fit. */
export function withConstants({ slots, blank }: RecordPlan): RecordPlan {
  const constants = slots.filter(({ field }) => /^"[^"\\]*"$/.test(field.value ?? ''));
  try {
    void fill(constants, null, {}, blank, 0);
  } catch (error) {
    throw error instanceof ItemError ? new UsageError(error.message) : error;
  }
  return { slots: slots.filter((slot) => !constants.includes(slot)), blank };
}

/** The fields with nothing in them: padding and zeros. */
export function blankOf(fields: WriteField[], rules: WriteRules): Buffer {
  const bytes = Buffer.alloc(totalWidth(fields));
  for (const { field, offset, width } of placed(fields)) {
    const end = offset + width;
    if (field.initial && !field.path) bytes.fill(field.initial, offset, end, 'hex');
    else if (isNumeric(field)) numberCodec(field, rules).write('0', bytes, offset);
    else bytes.fill(field.fields ? blankOf(field.fields, rules) : padByte(field, rules), offset, end);
  }
  return bytes;
}

/** Writes the values of one record over its blank at `base`. Synchronous unless an expression is not. */
export function fill(
  slots: Slot[],
  input: Value,
  bindings: Bindings,
  bytes: Buffer,
  base: number,
  from = 0,
): Eventually<void> {
  for (let index = from; index < slots.length; index++) {
    const slot = slots[index] as Slot;
    let step: Eventually<void>;
    try {
      const value = slot.evaluate(input, bindings);
      const at = base + slot.offset;
      step =
        value instanceof Promise ? putLater(slot, value, bytes, at, bindings) : slot.put(value, bytes, at, bindings);
    } catch (error) {
      throw failedAt(slot.label, error);
    }
    if (step) return fillAfter(step, slots, input, bindings, bytes, base, index);
  }
}

async function putLater(
  slot: Slot,
  value: Promise<Value>,
  bytes: Buffer,
  at: number,
  bindings: Bindings,
): Promise<void> {
  await slot.put(await value, bytes, at, bindings);
}

async function fillAfter(
  step: Promise<void>,
  slots: Slot[],
  input: Value,
  bindings: Bindings,
  bytes: Buffer,
  base: number,
  index: number,
): Promise<void> {
  try {
    await step;
  } catch (error) {
    throw failedAt((slots[index] as Slot).label, error);
  }
  await fill(slots, input, bindings, bytes, base, index + 1);
}

function numberPut(field: WriteField, rules: WriteRules): Slot['put'] {
  const codec = numberCodec(field, rules);
  return (value, bytes, at) => {
    if (value !== null) codec.write(fieldText(value), bytes, at);
  };
}

function textPut(field: WriteField, width: number, { ascii, encoding, lines }: WriteRules): Slot['put'] {
  const right = isRightAligned(field);
  const zeroFilled = right && String(field.pad) === '0';
  return (value, bytes, at) => {
    let text = fieldText(value);
    if (zeroFilled && /^[+-]\d/.test(text)) text = text.charAt(0) + text.slice(1).padStart(width - 1, '0');
    if (text.length <= width && putPrintable(text, ascii, bytes, right ? at + width - text.length : at)) return;
    if (lines) refuseControls(text);
    const encoded = encoding.encode(text);
    if (encoded.length > width) {
      throw new ItemError(`${quoted(text)} takes ${encoded.length} bytes, and "width" is ${width}`);
    }
    bytes.set(encoded, right ? at + width - encoded.length : at);
  };
}

/** Writes printable ASCII with no buffer in between. Gives up at any other character. */
function putPrintable(text: string, ascii: Buffer, bytes: Buffer, at: number): boolean {
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code < 0x20 || code > 0x7e) return false;
    bytes[at + index] = ascii[code] as number;
  }
  return true;
}

function groupPut(group: WriteField, fields: WriteField[], rules: WriteRules, depth: number): Slot['put'] {
  const { repeat = 0, variable } = group;
  const slots = slotsOf('', fields, rules, depth + 1);
  const slotBytes = totalWidth(fields);
  const counter = rules.counters.get(group);
  const confirm = counter && countConfirmer(counter, rules);
  return (value, bytes, at, bindings) => {
    const entries = value as Value[];
    const { notes } = bindings;
    if (entries.length > repeat)
      throw new ItemError(`the list has ${entries.length} entries, and "repeat" is ${repeat}`);
    if (notes) confirm?.(entries.length, bytes, notes);
    const filled = mapInTurn(entries, (entry, index) => {
      if (notes) notes.starts[depth + 1] = at + index * slotBytes;
      return fill(slots, entry, bindings, bytes, at + index * slotBytes);
    });
    return andThen(filled, () => {
      if (variable) notes?.gaps.push([at + entries.length * slotBytes, at + repeat * slotBytes]);
    });
  };
}

/** Fails unless a count holds the length of its list. A copybook's count that is still zero gets it. */
function countConfirmer({ field, depth, offset, read }: Counter, rules: WriteRules) {
  const codec = field.path && numberCodec(field, rules);
  return (length: number, bytes: Buffer, { starts, counted }: GroupNotes) => {
    const at = (starts[depth] as number) + offset;
    if (codec && !counted.has(at) && !Number(read(bytes, at))) codec.write(String(length), bytes, at);
    counted.add(at);
    const said = read(bytes, at);
    if (!said || Number(said) !== length) {
      throw new ItemError(`the list has ${length} entries, and "${labelOf(field)}" is ${said || 'blank'}`);
    }
  };
}
