import { decodeTrace, expandSpans, type BulkTrace, type Manifest, type Position } from '#batching';
import { bulkId, parseId } from '#core';
import { Cache } from '../cache';
import { workOfBulk } from '../messages/bulk-counts';
import { readIntake, type IntakeView } from '../splitting/intakes';
import { originOf, type Origin } from '../splitting/origins';
import { readBatches, type BatchRecord } from './batches';
import { readDeathsOfEach, type Deaths } from './dead-letters';
import type { RouteAdmin } from './route-admin';

const BULKS_AT_ONCE = 4;
const MOST_UNPACKED = 100_000;

/** A stored bulk. It has a `trace` once it is assigned. */
export interface BulkRecord extends ReturnType<typeof expandSpans> {
  id: string;
  view: IntakeView;
  contents: Pick<Manifest, 'blob' | 'from' | 'to' | 'spans' | 'dropped' | 'ordinals' | 'index' | 'acknowledgements'>;
  trace?: BulkTrace;
}

/** Makes one read of all the ids that are asked for in one turn of the event loop. */
function gathered<T>(readAll: (ids: string[]) => Promise<T[]>): (id: string) => Promise<T> {
  let wanted: { ids: string[]; found: Promise<T[]> } | undefined;
  return async (id) => {
    if (!wanted) {
      const ids: string[] = [];
      const found = new Promise(setImmediate).then(() => {
        wanted = undefined;
        return readAll(ids);
      });
      wanted = { ids, found };
    }
    const at = wanted.ids.push(id) - 1;
    return (await wanted.found)[at] as T;
  };
}

/** Reads for one answer. Each record is fetched once, and batches or deaths that are asked for together are fetched together. */
export class TraceReader {
  readonly intakes: Cache<IntakeView | undefined>;
  readonly bulks: Cache<BulkRecord | undefined>;
  readonly batches: Cache<BatchRecord | undefined>;
  /** Where each bulk of an intake starts. */
  readonly starts: Cache<Position[]>;
  readonly deaths: Cache<Deaths>;

  constructor(readonly admin: RouteAdmin) {
    this.intakes = new Cache(Infinity, (id) => readIntake(admin.routeKeys, id));
    this.bulks = new Cache(Infinity, (id) => this.readBulk(id));
    this.batches = new Cache(
      Infinity,
      gathered((ids) => readBatches(admin, ids)),
    );
    this.deaths = new Cache(
      Infinity,
      gathered((ids) => readDeathsOfEach(admin, ids)),
    );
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
        if (bulk && seen.size < seen.add(bulk).size) work += workOfBulk(bulk.ns.length, bulk.contents.index.length);
        yield [at + step, bulk];
      }
    }
  }

  origin(bulk: BulkRecord, ordinal: number): Origin {
    return originOf(this.admin.route.name, bulk, bulk.contents, ordinal);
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
}
