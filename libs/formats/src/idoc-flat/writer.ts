import { asList, isFields, ItemError, ownField, type Fields, type Value } from '#core';
import { encodeItem, failedAt, quoted } from '../faults';
import type { Writer } from '../format';
import { constantFraming } from '../framing';
import { NEWLINES } from '../settings';
import { textRenderer } from '../text/encoding';
import { fieldText } from '../text/field-text';
import { segmentFinder } from './layouts';
import * as records from './records';

interface Settings {
  encoding: string;
  newline: keyof typeof NEWLINES;
  pad: boolean;
  layouts?: Record<string, records.FieldWidths>;
}

const NUMBER_DIGITS = 6;
const CONTROL_NAMES = [records.CONTROL, `${records.CONTROL}_U`];

function numbered(number: number, digits = NUMBER_DIGITS): string {
  return String(number).padStart(digits, '0');
}

function isSegments(value: Value): boolean {
  return Array.isArray(value) || isFields(value);
}

export function idocFlatWriter(settings: Settings): Writer {
  const rendered = textRenderer(settings.encoding);
  const newline = NEWLINES[settings.newline];
  const segmentNamed = segmentFinder(settings.layouts);
  const dataLength = records.DATA_OFFSET + (settings.pad ? records.DATA_LENGTH : 0);

  function dataRecord(record: Fields): string {
    const name = fieldText(record.SEGNAM ?? null);
    if (!records.SEGMENT_NAME.test(name) || name.startsWith('EDI_D'))
      throw new ItemError(`${quoted(name)} is not a segment's name`);
    const counted = { ...record };
    for (const [field, digits] of [
      ['SEGNUM', 6],
      ['PSGNUM', 6],
      ['HLEVEL', 2],
    ] as const) {
      const number = record[field];
      if (typeof number === 'number') counted[field] = numbered(number, digits);
    }
    return records.writeFields(counted, records.DATA_LAYOUT).padEnd(dataLength);
  }

  /** Adds the segments under `fields` to `lines`, in which the control record is the first. */
  function addTree(lines: string[], fields: Fields, ids: Fields, parent: number, level: number): void {
    for (const key in fields) {
      const found = fields[key] as Value;
      if (key.startsWith('@') || (level === 1 ? key === records.CONTROL : !isSegments(found))) continue;
      if (level > records.MAX_LEVEL)
        throw new ItemError(`segments are nested more than ${records.MAX_LEVEL} levels deep`);
      const { name, fields: layout } = segmentNamed(key);
      asList(found ?? []).forEach((entry, index) => {
        try {
          const segment = entry === '' ? {} : records.asFields(entry, 'a segment');
          const SDATA = records.writeFields(segment, layout, isSegments);
          const number = lines.length;
          lines.push(dataRecord({ SEGNAM: name, ...ids, SEGNUM: number, PSGNUM: parent, HLEVEL: level, SDATA }));
          addTree(lines, segment, ids, number, level + 1);
        } catch (error) {
          throw failedAt(`${key}[${index}]`, error);
        }
      });
    }
  }

  function addList(lines: string[], segments: Value[], ids: Fields): void {
    segments.forEach((entry, index) => {
      try {
        const record = records.asFields(entry, 'a segment');
        const isBare = (record.MANDT ?? record.DOCNUM ?? record.SEGNUM) === undefined;
        lines.push(dataRecord(isBare ? { ...ids, SEGNUM: lines.length, ...record } : record));
      } catch (error) {
        throw failedAt(`segments[${index}]`, error);
      }
    });
  }

  return {
    ...constantFraming(),
    render({ value }) {
      const idoc = records.asFields(value, 'an IDoc');
      const control = records.asFields(ownField(idoc, records.CONTROL), records.CONTROL);
      const TABNAM = CONTROL_NAMES.find((name) => name === control.TABNAM) ?? records.CONTROL;
      const lines: string[] = [];
      try {
        lines.push(records.writeFields({ ...control, TABNAM }, records.CONTROL_LAYOUT).padEnd(records.CONTROL_LENGTH));
      } catch (error) {
        throw failedAt(records.CONTROL, error);
      }
      const ids = { MANDT: control.MANDT ?? null, DOCNUM: control.DOCNUM ?? null };
      const { segments, ...tree } = idoc;
      addList(lines, asList(segments ?? []), ids);
      addTree(lines, tree, ids, 0, 1);
      return { data: encodeItem(lines.join(newline) + newline, value, rendered), records: lines.length };
    },
  };
}
