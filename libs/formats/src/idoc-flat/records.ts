import { isFields, ItemError, ownField, setField, toDecimal, type Fields, type Value } from '#core';
import { failedAt, quoted } from '../faults';
import { fieldText, refuseControls } from '../text/field-text';

/** The fields of a record in order, with widths in characters. One without a name is skipped. */
export type FieldWidths = { name?: string; width: number }[];

function layout(widths: Record<string, number>): FieldWidths {
  return Object.entries(widths).map(([name, width]) => ({ name, width }));
}

export const CONTROL = 'EDI_DC40';
export const CONTROL_LENGTH = 524;
const NAME_LENGTH = 30;
export const DATA_OFFSET = 63;
export const DATA_LENGTH = 1000;
/** HLEVEL has two digits. */
export const MAX_LEVEL = 99;
export const SEGMENT_NAME = /^[A-Z/][\w/]{3,29}$/;

export const CONTROL_LAYOUT = layout({
  ...{ TABNAM: 10, MANDT: 3, DOCNUM: 16, DOCREL: 4, STATUS: 2, DIRECT: 1, OUTMOD: 1, EXPRSS: 1, TEST: 1 },
  ...{ IDOCTYP: 30, CIMTYP: 30, MESTYP: 30, MESCOD: 3, MESFCT: 3, STD: 1, STDVRS: 6, STDMES: 6 },
  ...{ SNDPOR: 10, SNDPRT: 2, SNDPFC: 2, SNDPRN: 10, SNDSAD: 21, SNDLAD: 70 },
  ...{ RCVPOR: 10, RCVPRT: 2, RCVPFC: 2, RCVPRN: 10, RCVSAD: 21, RCVLAD: 70 },
  ...{ CREDAT: 8, CRETIM: 6, REFINT: 14, REFGRP: 14, REFMES: 14, ARCKEY: 70, SERIAL: 20 },
});

/** The data of a segment that has no layout. */
export const BARE_LAYOUT = layout({ SDATA: DATA_LENGTH });

export const DATA_LAYOUT = [
  ...layout({ SEGNAM: NAME_LENGTH, MANDT: 3, DOCNUM: 16, SEGNUM: 6, PSGNUM: 6, HLEVEL: 2 }),
  ...BARE_LAYOUT,
];

/** Leaves out empty fields, as SAP does in XML. */
export function readFields(text: string, fields: FieldWidths): Fields {
  const values: Fields = {};
  let start = 0;
  for (const { name, width } of fields) {
    if (start >= text.length) break;
    const value = unpadded(text, start, start + width);
    if (name !== undefined && value !== '') setField(values, name, value);
    start += width;
  }
  return values;
}

export function unpadded(text: string, start = 0, end = text.length): string {
  let last = Math.min(end, text.length);
  while (last > start && text.charCodeAt(last - 1) === 0x20) last--;
  return text.slice(start, last);
}

/** Ends with the last field that has a value. Fails on a field that the layout lacks, unless `elsewhere` has it. */
export function writeFields(values: Fields, fields: FieldWidths, elsewhere?: (value: Value) => boolean): string {
  let text = '';
  let start = 0;
  let written = 0;
  for (const { name, width } of fields) {
    const value = name === undefined ? undefined : ownField(values, name);
    if (value !== undefined) {
      written++;
      try {
        const field = sapText(value);
        if (field.length > width)
          throw new ItemError(`${quoted(field)} has ${field.length} characters, and the field has ${width}`);
        refuseControls(field.includes('\t') ? field.replaceAll('\t', ' ') : field);
        if (field !== '') text += ' '.repeat(start - text.length) + field;
      } catch (error) {
        throw failedAt(name as string, error);
      }
    }
    start += width;
  }
  const others = Object.keys(values).filter((name) => !name.startsWith('@') && !elsewhere?.(values[name] as Value));
  const stray = others.length > written && others.find((name) => !fields.some((field) => field.name === name));
  if (stray) throw new ItemError(`the field ${quoted(stray)} has no place in the layout; see "layouts"`);
  return text;
}

function sapText(value: Value): string {
  const decimal = typeof value === 'string' ? undefined : toDecimal(value);
  return decimal?.startsWith('-') ? `${decimal.slice(1)}-` : fieldText(value);
}

export function asFields(value: Value | undefined, what: string): Fields {
  if (isFields(value)) return value;
  throw new ItemError(`${what} must be an object with its fields`);
}
