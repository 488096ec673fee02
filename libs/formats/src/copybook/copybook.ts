// Puts the records of a copybook into the settings of a fixed-width layout.
import { readFileSync, statSync } from 'node:fs';
import { errorCode, errorText, formatSize, MiB, UsageError } from '#core';
import { charsetOf, totalWidth } from '../fixed/layout';
import { isCopied, MAX_RECORD_BYTES, type Field } from '../fixed/settings';
import { parseCopybook, type Entry } from './entries';
import { fieldsOf, type Purpose } from './fields';
import { textOfLiteral } from './initial-value';
import { describeRecord, isNamed } from './items';
import type { CopybookSettings, Layout } from './settings';
import { CopybookError } from './source';

const MAX_COPYBOOK_BYTES = 2 * MiB;

/** Fails with a `UsageError` that names the file and the line. */
export function copiedLayout(file: string, settings: CopybookSettings, side: Purpose['side']): Layout {
  const text = readText(file);
  try {
    return layoutOf(recordsIn(parseCopybook(text)), settings, side);
  } catch (error) {
    if (error instanceof CopybookError)
      throw new UsageError(`${settings.copybook}, line ${error.line}: ${error.message}`);
    throw error instanceof UsageError ? new UsageError(`${settings.copybook}: ${error.message}`) : error;
  }
}

function readText(file: string): string {
  try {
    if (statSync(file).size <= MAX_COPYBOOK_BYTES) return readFileSync(file, 'utf8');
  } catch (error) {
    throw new UsageError(
      `${file} ${errorCode(error) === 'ENOENT' ? 'does not exist' : `cannot be read: ${errorText(error)}`}`,
    );
  }
  throw new UsageError(`${file} is larger than ${formatSize(MAX_COPYBOOK_BYTES)}, the limit for a copybook`);
}

/** Entries that stand before any 01 are one record, whose 01 is in the program that copies them. */
function recordsIn(entries: Entry[]): Entry[] {
  const members = entries.filter(({ level }) => level > 1);
  const unnamed = members[0] ? [{ line: members[0].line, level: 1, conditions: [], members }] : [];
  return [...unnamed, ...entries.filter(({ level }) => level === 1)];
}

function layoutOf(all: Entry[], settings: CopybookSettings, side: Purpose['side']): Layout {
  const { header, trailer, records, decimalComma } = settings;
  const charset = charsetOf(settings.encoding);
  const dialect = { decimalComma, byteOrder: settings.byteOrder ?? (charset.ebcdic ? 'big' : undefined) } as const;
  const frames = [...(header ?? []), ...(trailer ?? [])];
  const others = all.filter((entry) => !frames.some(({ record }) => isNamed(entry, record)));
  const candidates = others.length > 0 ? others : all;
  let isUsed = false;

  function expanded(fields: Field[], isFrame = false): Field[] {
    return fields.flatMap((field) => {
      if (!isCopied(field)) return field.fields ? { ...field, fields: expanded(field.fields, isFrame) } : field;
      isUsed = true;
      const entry = field.record === undefined ? onlyOf(candidates) : recordNamed(all, field.record);
      const own = fieldsOf(describeRecord(entry, dialect), field, { side, isFrame, charset });
      if (totalWidth(own) <= MAX_RECORD_BYTES) return own;
      throw new CopybookError(entry.line, `the record can take more than ${formatSize(MAX_RECORD_BYTES)}`);
    });
  }

  const kinds = records ?? (settings.fields || side === 'write' ? undefined : markedRecords(candidates));
  const fields = settings.fields ?? (kinds ? undefined : [{ use: [] }]);
  const layout = {
    fields: fields && expanded(fields),
    records: kinds?.map((kind) => ({ ...kind, fields: expanded(kind.fields) })),
    header: header && expanded(header, true),
    trailer: trailer && expanded(trailer, true),
  };
  if (isUsed) return layout;
  throw new UsageError('no entry of the layout has "record"; remove "fields" and "records", or "copybook"');
}

function namesOf(records: Entry[]): string {
  return records.map(({ name, line }) => name ?? `one without a name on line ${line}`).join(', ');
}

function onlyOf(records: Entry[]): Entry {
  if (records.length === 1) return records[0] as Entry;
  throw new UsageError(
    `it has several records (${namesOf(records)}); name one with "fields: [{ record: NAME }]", or each under "records"`,
  );
}

function recordNamed(records: Entry[], name: string): Entry {
  const [found, another] = records.filter((entry) => isNamed(entry, name));
  if (another) throw new CopybookError(another.line, `a second record is named ${name}`);
  if (found) return found;
  throw new UsageError(`it has no record ${name}, but ${namesOf(records)}`);
}

/** Several records tell themselves apart if the first field of each has its own text, as its VALUE or its only 88. */
function markedRecords(records: Entry[]): Layout['records'] {
  const firstOf = (entry: Entry): Entry => (entry.members[0] ? firstOf(entry.members[0]) : entry);
  const marks = records.flatMap((record) => {
    const { name, value, conditions, picture } = firstOf(record);
    const literal = (conditions.length === 1 ? conditions[0] : conditions.length === 0 && value?.text) || '';
    const text = /^\d+$/.test(literal) ? literal : textOfLiteral(literal)?.trimEnd();
    return record.name && name && text ? { record: record.name, name, text, picture } : [];
  });
  const isDistinct = new Set(marks.map(({ text }) => text)).size === records.length;
  if (records.length < 2 || !isDistinct || marks.some(({ picture }) => picture !== marks[0]?.picture)) return undefined;
  return marks.map(({ record, name, text }) => ({ fields: [{ record, where: { [name]: text } }] }));
}
