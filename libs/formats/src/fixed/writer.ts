import {
  andThen,
  formatSize,
  ItemError,
  mapInTurn,
  MiB,
  UsageError,
  type Eventually,
  type Item,
  type ItemScope,
  type Value,
} from '#core';
import { compileExpression, type Bindings } from '#expressions';
import type { Rendered, Writer, WriterContext } from '../format';
import { batchRecords } from './batch-records';
import { charsetOf, isVariable, recordLength, recordsOf } from './layout';
import { endsLines, framer, MAX_PREFIXED_BYTES, PREFIX_BYTES } from './record-ends';
import { blankOf, fill, slotsOf, withConstants, type GroupNotes, type RecordPlan } from './record-writer';
import type { FixedWriteSettings, WriteField } from './settings';
import { countersOf } from './variable-groups';

const MAX_RENDERED_BYTES = 256 * MiB;

export function fixedWriter(settings: FixedWriteSettings, context: WriterContext): Writer {
  const charset = charsetOf(settings.encoding);
  const framed = framer(settings.newline, charset);
  const rulesOf = (fields: WriteField[]) => ({
    ...charset,
    lines: endsLines(settings.newline),
    counters: countersOf(fields, charset),
  });
  const prefixBytes = settings.newline === 'rdw' ? PREFIX_BYTES : 0;
  const tooLong = (length: number) =>
    prefixBytes > 0 && length > MAX_PREFIXED_BYTES
      ? `has ${length} bytes, and one with a length prefix can have ${MAX_PREFIXED_BYTES}`
      : undefined;

  /** With all its slots, and nothing around it. */
  function barePlan(where: string, fields: WriteField[]): RecordPlan {
    const rules = rulesOf(fields);
    const blank = Buffer.alloc(recordLength(where, fields, settings.length), rules.space);
    blank.set(blankOf(fields, rules));
    return withConstants({ slots: slotsOf(where === 'record' ? '' : `${where}, `, fields, rules), blank });
  }

  function plan(where: string, fields: WriteField[]): RecordPlan {
    const { slots, blank } = barePlan(where, fields);
    const problem = tooLong(blank.length);
    if (problem) throw new UsageError(`the ${where} ${problem}`);
    return {
      slots: slots.map((slot) => ({ ...slot, offset: prefixBytes + slot.offset })),
      blank: Buffer.concat(framed(blank)),
    };
  }

  const given = recordsOf(settings);
  const hasCounts = given.some(({ fields }) => fields.some(isVariable) || rulesOf(fields).counters.size > 0);
  const records = given.map(({ each, fields }, index) => ({
    ...(hasCounts ? barePlan : plan)(settings.records ? `record ${index + 1}` : 'record', fields),
    each: each === undefined ? undefined : compileExpression(each).list,
  }));
  const header = settings.header && plan('header', settings.header);
  const trailer = settings.trailer && plan('trailer', settings.trailer);
  const { ready, ...framing } = batchRecords(header, trailer, context);
  let trial = ready;
  ready?.then(
    () => (trial = undefined),
    () => undefined,
  );

  /** `inputs` holds, for each of `records`, what to write one from. */
  function write(inputs: Value[][], bindings: Bindings): Eventually<Rendered> {
    let count = 0;
    let sizeBytes = 0;
    for (let kind = 0; kind < inputs.length; kind++) {
      const { length } = inputs[kind] as Value[];
      count += length;
      sizeBytes += length * (records[kind] as RecordPlan).blank.length;
    }
    if (count === 0) throw new ItemError('no record would be written, because every "each" finds nothing');
    if (hasCounts) return andThen(writeEach(inputs, bindings, count), (data) => ({ data, records: count }));
    checkSize(sizeBytes, count);
    const data = Buffer.allocUnsafe(sizeBytes);
    const filled = fillFrom(inputs, bindings, data, 0, 0, 0);
    return filled ? filled.then(() => ({ data, records: count })) : { data, records: count };
  }

  /** Writes each record with all its slots, and then leaves out those that take no bytes. */
  function writeEach(inputs: Value[][], bindings: Bindings, count: number): Eventually<Buffer> {
    let sizeBytes = 0;
    const written = mapInTurn(records, ({ slots, blank }, kind) =>
      mapInTurn(inputs[kind] as Value[], (input) => {
        const full = Buffer.from(blank);
        const notes: GroupNotes = { starts: [0], gaps: [], counted: new Set() };
        return andThen(fill(slots, input, { ...bindings, notes } as Bindings, full, 0), () => {
          const record = withoutGaps(full, notes.gaps, settings.length, charset.space);
          const problem = tooLong(record.length);
          if (problem) throw new ItemError(`its record ${problem}`);
          checkSize((sizeBytes += record.length), count);
          return framed(record);
        });
      }),
    );
    return andThen(written, (parts) => Buffer.concat(parts.flat(2)));
  }

  /** Writes the records from one input on, at `offset`. */
  function fillFrom(
    inputs: Value[][],
    bindings: Bindings,
    data: Buffer,
    kind: number,
    index: number,
    offset: number,
  ): Eventually<void> {
    for (; kind < inputs.length; kind++, index = 0) {
      const list = inputs[kind] as Value[];
      const { slots, blank } = records[kind] as RecordPlan;
      while (index < list.length) {
        data.set(blank, offset);
        const step = fill(slots, list[index++] as Value, bindings, data, offset);
        offset += blank.length;
        if (step) return step.then(fillFrom.bind(undefined, inputs, bindings, data, kind, index, offset));
      }
    }
  }

  function render(item: Item, scope: ItemScope): Eventually<Rendered> {
    if (trial) return trial.then(() => render(item, scope));
    const { value } = item;
    const bindings = { scope, root: value };
    const inputs = mapInTurn(records, ({ each }) => (each ? each(value, bindings) : [value]));
    return andThen(inputs, (found) => write(found, bindings));
  }

  return { ...framing, render };
}

function checkSize(sizeBytes: number, count: number): void {
  if (sizeBytes > MAX_RENDERED_BYTES) {
    throw new ItemError(`its ${count} records would take more than ${formatSize(MAX_RENDERED_BYTES)}`);
  }
}

/** A copy that is filled up to `length`, if there is one. */
function withoutGaps(full: Buffer, gaps: GroupNotes['gaps'], length: number | undefined, space: number): Buffer {
  const parts = [...gaps, [full.length]].map(([start], index) => full.subarray(gaps[index - 1]?.[1] ?? 0, start));
  const used = parts.reduce((sum, part) => sum + part.length, 0);
  return Buffer.concat(parts, length).fill(space, used);
}
