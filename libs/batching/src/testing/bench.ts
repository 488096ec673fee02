import { buffer } from 'node:stream/consumers';
import { parseConfig } from '#config';
import { createMapper } from '#mapping';
import {
  Batcher,
  BulkBuilder,
  factsOf,
  ItemMaker,
  MemoryBlobs,
  outputOf,
  readSmallBatches,
  RouteRules,
  writerOf,
} from '..';

export const FACTS = {
  id: 'r-m0000000000-0',
  source: 'in',
  name: 'in.txt',
  path: 'in.txt',
  receivedAt: '',
  headers: {},
};

/** A route of NDJSON with one destination. */
export async function rulesOf(destination, route = {}) {
  const r = {
    from: [{ http: {} }],
    read: { format: 'ndjson' },
    to: { d: { folder: { path: 'out' }, ...destination } },
    ...route,
  };
  const [resolved] = parseConfig(JSON.stringify({ routes: { r } }), '/millrace.yaml', {}).routes;
  return new RouteRules(resolved, await createMapper(resolved));
}

export async function entriesOf(rules, chunks, { place = 0, skip = 0, origin = FACTS.id, retried = undefined } = {}) {
  const entries = [];
  const maker = new ItemMaker(rules, { place, origin, facts: FACTS, retried }, skip, (entry) => entries.push(entry));
  for (const [at, chunk] of chunks.entries())
    await maker.read({ bytes: Buffer.from(chunk), ends: at === chunks.length - 1 ? 'message' : undefined });
  return entries;
}

export const ndjson = (items) => items.map((item) => `${JSON.stringify(item)}\n`).join('');

/** Applies plans as the store does: open batches and manifests pass through JSON between them. */
export class Bench {
  blobReader = new MemoryBlobs();
  open = [];
  sealed = [];
  plans = 0;

  constructor(public rules) {}

  plan(nowMs, { entries, span, skipped, ...moment } = {}) {
    const stamp = String(++this.plans).padStart(10, '0');
    const batcher = new Batcher({ route: 'r', stamp, nowMs, ...moment }, JSON.parse(JSON.stringify(this.open)));
    let bulk;
    if (entries) {
      const builder = new BulkBuilder(this.rules.layouts);
      for (const entry of entries) builder.add(entry);
      const names = { id: `r-k${stamp}-0`, route: 'r', intake: '0000000000', attempt: '1' };
      bulk = builder.build(names, span ?? { from: { message: 0, n: 0 }, to: { message: 0, n: 0 } });
      const rows = bulk.manifest.ordinals.flatMap((ordinal, row) => (skipped?.has(ordinal) ? row : []));
      batcher.assign(JSON.parse(JSON.stringify(bulk.manifest)), new Set(rows));
      this.blobReader.keep(bulk, batcher);
    }
    this.open = [...batcher.open.values()];
    this.sealed.push(...batcher.sealed);
    return { batcher, bulk };
  }

  runClock(untilMs) {
    const dueMs = () => Math.min(...this.open.map(({ deadline }) => deadline?.atMs ?? Infinity));
    while (dueMs() <= untilMs && dueMs() < Infinity) this.plan(dueMs());
  }

  /** As for a group. */
  async textsTogether(heads) {
    const outputAt = await readSmallBatches(this.blobReader, writerOf(this.rules.layouts[0]), heads);
    return Promise.all(heads.map(async (head, at) => String((await outputAt(at, factsOf(head, 1, 1))).body)));
  }

  async textOf(head) {
    const { body, sizeBytes } = await outputOf(
      this.blobReader,
      writerOf(this.rules.layouts[0]),
      head,
      factsOf(head, 1, 1),
    );
    const bytes = typeof body === 'function' ? await buffer(body()) : body;
    expect(bytes.length).toBe(sizeBytes);
    return bytes.toString();
  }
}
