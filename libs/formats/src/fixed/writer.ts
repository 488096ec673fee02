import {
  andThen,
  formatSize,
  ItemError,
  mapInTurn,
  MiB,
  type Eventually,
  type Item,
  type ItemScope,
  type Value,
} from '#core';
import { compileExpression, type Bindings } from '#expressions';
import type { Rendered, Writer, WriterContext } from '../format';
import { NEWLINES } from '../settings';
import { batchRecords } from './batch-records';
import { charsetOf, recordLength, recordsOf } from './layout';
import { blankOf, fill, slotsOf, withConstants, type RecordPlan } from './record-writer';
import type { FixedWriteSettings, WriteField } from './settings';

const MAX_RENDERED_BYTES = 256 * MiB;

export function fixedWriter(settings: FixedWriteSettings, context: WriterContext): Writer {
  const rules = { ...charsetOf(settings.encoding), lines: settings.newline !== 'none' };
  const newline = rules.encoding.encode(settings.newline === 'none' ? '' : NEWLINES[settings.newline]);

  function plan(where: string, fields: WriteField[]): RecordPlan {
    const record = Buffer.alloc(recordLength(where, fields, settings.length), rules.space);
    record.set(blankOf(fields, rules));
    const slots = slotsOf(where === 'record' ? '' : `${where}, `, fields, rules);
    return withConstants({ slots, blank: Buffer.concat([record, newline]) });
  }

  const records = recordsOf(settings).map(({ each, fields }, index) => ({
    ...plan(settings.records ? `record ${index + 1}` : 'record', fields),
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
    if (sizeBytes > MAX_RENDERED_BYTES) {
      throw new ItemError(`its ${count} records would take more than ${formatSize(MAX_RENDERED_BYTES)}`);
    }
    const data = Buffer.allocUnsafe(sizeBytes);
    const filled = fillFrom(inputs, bindings, data, 0, 0, 0);
    return filled ? filled.then(() => ({ data, records: count })) : { data, records: count };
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
