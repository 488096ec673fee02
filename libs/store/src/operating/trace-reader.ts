import { decodeTrace, expandSpans, type BulkTrace, type Manifest, type Position } from '#batching';
import { bulkId, parseId } from '#core';
import { Cache } from '../cache';
import { readIntake, type IntakeView } from '../splitting/intakes';
import { originOf, type Origin } from '../splitting/origins';
import { readBatches, type BatchRecord } from './batches';
import type { RouteAdmin } from './route-admin';

const BULKS_AT_ONCE = 4;
const MOST_UNPACKED = 100_000;

/** A stored bulk. It has a `trace` once it is assigned. */
export interface BulkRecord extends ReturnType<typeof expandSpans> {
  id: string;
  view: IntakeView;
  contents: Pick<Manifest, 'from' | 'to' | 'ordinals' | 'index'>;
  trace?: BulkTrace;
}

/** Reads for one answer. Each record is fetched once, and batches that are asked for together are fetched together. */
export class TraceReader {
  readonly intakes: Cache<IntakeView | undefined>;
  readonly bulks: Cache<BulkRecord | undefined>;
  readonly batches: Cache<BatchRecord | undefined>;
  private readonly starts: Cache<Position[]>;
  private wanted?: { ids: string[]; records: Promise<(BatchRecord | undefined)[]> };

  constructor(readonly admin: RouteAdmin) {
    this.intakes = new Cache(Infinity, (id) => readIntake(admin.routeKeys, id));
    this.bulks = new Cache(Infinity, (id) => this.readBulk(id));
    this.batches = new Cache(Infinity, (id) => this.readBatch(id));
    this.starts = new Cache(Infinity, async (id) => {
      const starts = await admin.routeKeys.command<string[]>('lrange', `starts:${id}`, [0, -1]);
      return starts.map((start) => ({ message: parseInt(start), n: Number(start.slice(start.indexOf(':') + 1)) }));
    });
  }

  /** The committed bulk in which a position of an intake lies, and the later ones that its message reaches into. */
  async bulksFrom({ id, intake }: IntakeView, { message, n }: Position): Promise<string[]> {
    if (intake.position.message < message) return [];
    const starts = (await this.starts.get(id)).slice(0, intake.committed);
    const first = starts.findLastIndex(
      (start) => start.message < message || (start.message === message && start.n <= n),
    );
    const end = starts.findLastIndex((start) => start.message <= message) + 1;
    return starts.slice(first, end).map((_, at) => bulkId(this.admin.route.name, id, first + at));
  }

  /** Gives bulks with their places in `ids`, and stops early once it has done as much work as one page may take. */
  async *unpack(ids: string[]): AsyncIterable<[number, BulkRecord | undefined]> {
    const seen = new Set<BulkRecord>();
    for (let at = 0, work = 0; at < ids.length && work < MOST_UNPACKED; at += BULKS_AT_ONCE) {
      const bulks = await Promise.all(ids.slice(at, at + BULKS_AT_ONCE).map((id) => this.bulks.get(id)));
      for (const [step, bulk] of bulks.entries()) {
        // In items: an index entry takes several times as long to unpack, and each bulk costs trips to the store.
        if (bulk && seen.size < seen.add(bulk).size) work += bulk.ns.length + 4 * bulk.contents.index.length + 500;
        yield [at + step, bulk];
      }
    }
  }

  origin(bulk: BulkRecord, ordinal: number): Origin {
    return originOf(this.admin.route.name, bulk, ordinal);
  }

  private async readBulk(id: string): Promise<BulkRecord | undefined> {
    const { routeKeys } = this.admin;
    const { stamp = '', place = 0 } = parseId(id) ?? {};
    // In this order, a bulk that is assigned between the two reads is still found.
    const manifest = await routeKeys.command<string | null>('hget', `manifest:${id}`, ['manifest']);
    const [stored, view] = await Promise.all([
      routeKeys.command<Buffer | null>('get', `trace:${id}`, [], { binary: true }),
      this.intakes.get(stamp),
    ]);
    if (!view) return undefined;
    const trace = stored ? decodeTrace(stored) : undefined;
    const contents = trace ?? (manifest && place < view.intake.committed && (JSON.parse(manifest) as Manifest));
    return contents ? { id, view, contents, trace, ...expandSpans(contents.spans) } : undefined;
  }

  private async readBatch(id: string): Promise<BatchRecord | undefined> {
    if (!this.wanted) {
      const ids: string[] = [];
      const records = new Promise(setImmediate).then(() => {
        this.wanted = undefined;
        return readBatches(this.admin, ids);
      });
      this.wanted = { ids, records };
    }
    const { ids, records } = this.wanted;
    const at = ids.push(id) - 1;
    return (await records)[at];
  }
}
