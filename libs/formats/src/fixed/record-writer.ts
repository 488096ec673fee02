import { andThen, ItemError, mapInTurn, UsageError, type Eventually, type Value } from '#core';
import { compileExpression, type Bindings, type Evaluate } from '#expressions';
import { failedAt, quoted } from '../faults';
import { fieldText, refuseControls } from '../text/field-text';
import { isRightAligned, padByte, placed, totalWidth, type Charset } from './layout';
import { numberCodec } from './numbers';
import type { WriteField } from './settings';

export interface WriteRules extends Charset {
  /** True if records end in a line break, so that text cannot hold one. */
  lines: boolean;
}

/** A field that has a value. */
export interface Slot {
  /** Names it in errors. */
  label: string;
  offset: number;
  field: WriteField;
  evaluate: Evaluate<Value>;
  /** Writes over the blank field. */
  put(value: Value, bytes: Buffer, at: number, bindings: Bindings): Eventually<void>;
}

export interface RecordPlan {
  slots: Slot[];
  /** The record with no values, and its line end. */
  blank: Buffer;
}

export function slotsOf(where: string, fields: WriteField[], rules: WriteRules): Slot[] {
  return placed(fields).flatMap(({ field, offset, width }, index): Slot[] => {
    const source = field.each ?? field.value;
    if (source === undefined) return [];
    const label = `${where}field ${index + 1} (${source})`;
    const { list, value } = compileExpression(source);
    if (field.fields) return [{ label, offset, field, evaluate: list, put: groupPut(field.fields, width, rules) }];
    const put = isNumeric(field) ? numberPut(field, rules) : textPut(field, width, rules);
    return [{ label, offset, field, evaluate: value, put }];
  });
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
    if (isNumeric(field)) numberCodec(field, rules).write('0', bytes, offset);
    else bytes.fill(field.fields ? blankOf(field.fields, rules) : padByte(field, rules), offset, offset + width);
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

function isNumeric({ type = 'text' }: WriteField): boolean {
  return type !== 'text';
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

function groupPut(fields: WriteField[], width: number, rules: WriteRules): Slot['put'] {
  const slots = slotsOf('', fields, rules);
  const slotBytes = totalWidth(fields);
  const repeat = width / slotBytes;
  return (value, bytes, at, bindings) => {
    const entries = value as Value[];
    if (entries.length > repeat)
      throw new ItemError(`the list has ${entries.length} entries, and "repeat" is ${repeat}`);
    const filled = mapInTurn(entries, (entry, index) => fill(slots, entry, bindings, bytes, at + index * slotBytes));
    return andThen(filled, () => undefined);
  };
}
