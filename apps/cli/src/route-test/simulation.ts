import { posix } from 'node:path';
import { factsOfMember, readPieces } from '#formats';
import {
  Batcher,
  BulkBuilder,
  checkDuplicates,
  ItemMaker,
  MemoryBlobs,
  type DeadLetter,
  type DuplicateCheck,
  type Entry,
  type Manifest,
  type MatchAnswers,
  type OpenBatch,
  type RouteRules,
  type SealedBatch,
} from '#batching';
import { bulkId, messageId, stampOf, type MessageFacts } from '#core';
import type { TestCase, TestMessage } from './case';

/** Plays a case through a route's rules. It stands in for the store and the clock, and for nothing else. */
export class RouteSimulation {
  readonly blobReader = new MemoryBlobs();
  readonly sealed: SealedBatch[] = [];
  readonly dead: DeadLetter[] = [];
  /** For each blob, gives the message that a row came from. */
  readonly origins = new Map<string, (row: number) => MessageFacts>();
  readonly counts = { messages: 0, items: 0, dropped: 0, duplicates: 0 };
  private open: OpenBatch[] = [];
  private readonly seen = new Map<string, { untilMs: number; lacking: string[] }>();
  private nowMs = 0;
  private stampMicroseconds = 0;

  constructor(
    readonly rules: RouteRules,
    private readonly match?: MatchAnswers,
  ) {}

  /** After the last step the clock runs on until every batch is sealed. */
  async play({ steps }: TestCase): Promise<void> {
    for (const { atMs, message } of steps) {
      this.runClock(atMs);
      this.nowMs = atMs;
      if (message) await this.receive(message);
      else this.apply(this.plan(atMs));
    }
    this.runClock(Infinity);
  }

  private runClock(untilMs: number): void {
    for (;;) {
      const dueMs = this.open.reduce((first, { deadline }) => Math.min(first, deadline?.atMs ?? Infinity), Infinity);
      if (dueMs > untilMs || dueMs === Infinity) return;
      this.nowMs = dueMs;
      this.apply(this.plan());
    }
  }

  private stamp(): string {
    this.stampMicroseconds = Math.max(this.stampMicroseconds + 1, 1000 * this.nowMs);
    return stampOf(this.stampMicroseconds);
  }

  private plan(flushMs?: number): Batcher {
    return new Batcher({ route: this.rules.route.name, stamp: this.stamp(), nowMs: this.nowMs, flushMs }, this.open);
  }

  private apply({ open, sealed }: Batcher): void {
    this.open = [...open.values()];
    for (const batch of sealed) this.sealed.push(batch);
  }

  private async receive(message: TestMessage): Promise<void> {
    const { route, layouts } = this.rules;
    const intake = this.stamp();
    const id = messageId(route.name, intake, 0);
    const { source, path = id, headers } = message;
    const receivedAt = new Date(this.nowMs).toISOString();
    const facts = { id, source, name: posix.basename(path), path, receivedAt, headers };

    const builder = new BulkBuilder(layouts);
    for (const entry of await this.split(facts, message.content)) builder.add(entry);
    const names = { id: bulkId(route.name, intake, 0), route: route.name, intake, attempt: '1' };
    const bulk = builder.build(names, { from: { message: 0, n: 0 }, to: { message: 1, n: 0 } });
    const { manifest } = bulk;

    const { duplicates, repeatedRows, dead } = this.checkDuplicates(manifest);
    const batcher = this.plan();
    batcher.assign(manifest, repeatedRows);
    this.apply(batcher);

    this.blobReader.keep(bulk, batcher);
    const { blob, members, ordinals } = manifest;
    if (blob) this.origins.set(blob, (row) => factsOfMember(facts, members?.[ordinals[row] as number]));
    for (const { letter } of dead) this.dead.push(letter);
    this.counts.messages++;
    this.counts.items += manifest.newItems;
    this.counts.dropped += manifest.dropped.length;
    this.counts.duplicates += duplicates.size;
  }

  private checkDuplicates(manifest: Manifest): DuplicateCheck {
    const seen = new Map<string, string[]>();
    for (const key of manifest.dedupe?.keys ?? []) {
      const known = this.seen.get(key);
      if (known && known.untilMs > this.nowMs) seen.set(key, known.lacking);
      else this.seen.delete(key);
    }
    const check = checkDuplicates(manifest, seen);
    const untilMs = this.nowMs + (this.rules.route.dedupe?.for ?? 0);
    for (const { key, lacking } of check.changes) this.seen.set(key, { untilMs, ...this.seen.get(key), lacking });
    return check;
  }

  private async split(facts: MessageFacts, content: Buffer): Promise<Entry[]> {
    const { rules } = this;
    const entries: Entry[] = [];
    const maker = new ItemMaker(
      rules,
      { place: 0, origin: facts.id, facts },
      0,
      (entry) => entries.push(entry),
      this.match,
    );
    const packed = rules.packed([content], facts.name);
    try {
      await readPieces(packed, (piece) => maker.read(piece));
      return entries;
    } catch (error) {
      if (rules.enveloped || packed.wrapper) entries.length = 0;
      const kept = entries.length;
      await maker.rejectMessage(packed, kept);
      return [...entries, maker.deadMessage(error, kept)];
    }
  }
}
