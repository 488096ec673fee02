import { deepStrictEqual, ok } from 'node:assert';
import { MessageError, type Item, type ItemScope, type Value } from '#core';
import type { OpenReader } from '../format';
import { createWriter, formatNamed, isEnveloped, openReader, type ReadSettings, type WriteSettings } from '../registry';

/** Settings are given as a user writes them. */
export interface ConformanceCase {
  name: string;
  read: ReadSettings;
  /** A small message with no fault in it. */
  message: string | Buffer;
  /** The values of its items. */
  values: Value[];
  /** What is written so is read back with `read` as the same values. Default: the format's own defaults. */
  write?: WriteSettings;
  /** For values that writing changes on purpose, such as control numbers: the part that must come back. */
  lasting?: (value: Value) => Value;
}

export interface Reading {
  items: Item[];
  values: Value[];
  faults: { error: string; content: Buffer }[];
  /** The notes on records that were left out, if there were any. */
  drops?: string[];
  /** The text of the `MessageError`, if there was one. */
  error?: string;
}

export function readerFor(settings: ReadSettings, fields?: string[]): OpenReader {
  return openReader(formatNamed(settings.format).readSettings.parse(settings) as ReadSettings, fields);
}

/** Reads a message, or the chunks of one. */
export function readMessage(settings: ReadSettings, message: string | Buffer | Buffer[]): Reading {
  return readWith(readerFor(settings), message);
}

export function readWith(open: OpenReader, message: string | Buffer | Buffer[]): Reading {
  const reading: Reading = { items: [], values: [], faults: [] };
  const reader = open({
    item(item) {
      reading.items.push(item);
      reading.values.push(item.value);
    },
    fault: (error, content) => void reading.faults.push({ error, content }),
    drop: (note) => void (reading.drops ??= []).push(note),
  });
  try {
    for (const chunk of Array.isArray(message) ? message : [Buffer.from(message)]) reader.push(chunk);
    reader.end();
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
    reading.error = error.message;
  }
  return reading;
}

export function chunksOf(message: string | Buffer, chunkBytes: number): Buffer[] {
  const bytes = Buffer.from(message);
  const length = Math.ceil(bytes.length / chunkBytes);
  return Array.from({ length }, (_, index) => bytes.subarray(index * chunkBytes, (index + 1) * chunkBytes));
}

/** Writes items as one batch, with settings that have been through JSON, and checks the writer's own estimate. */
export async function writeBatch(settings: WriteSettings, items: Item[], batched = true): Promise<Buffer> {
  return writeStored(formatNamed(settings.format).writeSettings.parse(settings) as WriteSettings, items, batched);
}

/** As `writeBatch`, with settings as a loaded configuration has them. */
export async function writeStored(settings: WriteSettings, items: Item[], batched = true): Promise<Buffer> {
  const writer = createWriter(JSON.parse(JSON.stringify(settings)) as WriteSettings, { batched, totals: [] });
  const message = { id: 'm', source: 'test', name: 'm', path: 'm', receivedAt: '2026-01-01T00:00:00Z', headers: {} };
  const parts: Buffer[] = [];
  const envelopes = new Set<string | undefined>();
  let records = 0;
  let itemBytes = 0;
  for (const [offset, item] of items.entries()) {
    const scope: ItemScope = { message, id: `m.${offset + 1}`, index: offset + 1 };
    const rendered = await writer.render(item, scope);
    const data = Buffer.from(rendered.data);
    writer.stamp?.(data, scope.index);
    if (offset > 0 && writer.separator) parts.push(writer.separator);
    parts.push(data);
    envelopes.add(rendered.envelope);
    records += rendered.records ?? 1;
    itemBytes += data.length;
  }
  ok(envelopes.size <= 1, 'the items need different envelopes');
  const [envelope] = envelopes;
  const count = items.length;
  const facts = {
    id: 'b',
    key: '',
    seq: 1,
    timeMs: Date.UTC(2026, 0),
    count,
    records,
    totals: {},
    envelope,
    control: 1,
  };
  const { header, trailer } = await writer.frame(facts);
  const batch = Buffer.concat([header, ...parts, trailer]);
  ok(writer.overheadBytes(count, envelope) >= batch.length - itemBytes, 'overheadBytes is too low');
  return batch;
}

/** The checks that every format passes. A format's test file runs them: `test.each(conformance([...]))('%s', ...)`. */
export function conformance(cases: ConformanceCase[]): [title: string, check: () => void | Promise<void>][] {
  return cases.flatMap((example) =>
    Object.entries(CHECKS).map(([title, check]): [string, () => void | Promise<void>] => [
      `${example.name}: ${title}`,
      () => check(example, Buffer.from(example.message)),
    ]),
  );
}

/** Jest runs tests in a realm of their own, so prototypes are left out of the comparison. */
function same(actual: unknown, expected: unknown, where: string): void {
  deepStrictEqual(structuredClone({ where, is: actual }), structuredClone({ where, is: expected }));
}

const CHECKS: Record<string, (example: ConformanceCase, bytes: Buffer) => void | Promise<void>> = {
  'gives its items'({ read, values }, bytes) {
    const reading = readMessage(read, bytes);
    same([reading.error, reading.faults, reading.values], [undefined, [], values], 'whole');
  },

  'reads the same at any chunk boundary'({ read }, bytes) {
    const original = Buffer.from(bytes);
    const whole = readMessage(read, bytes);
    for (let at = 0; at <= bytes.length; at++) {
      same(readMessage(read, [bytes.subarray(0, at), bytes.subarray(at)]), whole, `cut at ${at}`);
    }
    for (const size of [1, 2, 3, 7]) same(readMessage(read, chunksOf(bytes, size)), whole, `chunks of ${size}`);
    ok(bytes.equals(original), 'the reader changed a chunk');
  },

  async 'survives a round trip'({ read, write = { format: read.format }, lasting = (value) => value }, bytes) {
    const { items, values } = readMessage(read, bytes);
    const again = readMessage(read, await writeBatch(write, items));
    same([again.error, again.faults, again.values.map(lasting)], [undefined, [], values.map(lasting)], 'read back');
  },

  'cut short at any byte, yields no item that an envelope or a line end does not vouch for'({ read, values }, bytes) {
    const enveloped = isEnveloped(read);
    for (let length = 0; length < bytes.length; length++) {
      const cut = readMessage(read, bytes.subarray(0, length));
      if (cut.error !== undefined) continue;
      const vouched = enveloped ? cut.values : cut.values.slice(0, -1);
      same(vouched, enveloped && vouched.length > 0 ? values : values.slice(0, vouched.length), `${length} bytes`);
    }
  },

  'makes up no item for an empty input'({ read }) {
    const { items, faults } = readMessage(read, []);
    same([items.filter((item) => item.bytes?.length !== 0), faults], [[], []], 'empty');
  },
};
