import {
  BULK_ITEMS,
  BulkBuilder,
  bulkBytesFor,
  entryBytes,
  rowsByBlob,
  type Bulk,
  type Entry,
  type Position,
  type RouteRules,
} from '#batching';
import { bulkId, formatSize, isItemId, MessageError, sleepUnlessAborted } from '#core';
import type { RouteContext } from '#runtime';
import type { Claim, Progress, Release, Retry, RouteStore, TakenFile, Upload } from '#store';

const ASK_AGAIN_MS = 50;
const STORE_FULL = 'the store has no room for more of them; "millrace status" shows what holds its memory';

/** Thrown to hand the intake back as of its last commit, when the intake itself has not failed. */
export class ReleaseIntake extends Error {
  constructor(readonly how: Release = {}) {
    super();
  }
}

/** Streams a file into the blob that it is given, after `header`. */
export type Streamer = (blob: string, header: Buffer, refs: number) => Promise<Upload>;

/** The bulk that is being filled. */
interface OpenBulk {
  builder: BulkBuilder;
  entries: number;
  bytes: number;
  uploads: Upload[];
  /** Dead items that are tried again, and so were counted before. */
  retriedItems: number;
  /** All its entries are of the envelope that is being read. Otherwise none is. */
  isOfEnvelope: boolean;
}

/**
 * Collects an intake's entries, and stores them in bulks. Each bulk is committed as it is stored, unless it holds items
 * of an envelope that has not been read to its end. Up to two bulks are on their way while reading goes on.
 */
export class BulkWriter {
  /** How far reading has got. */
  reading: Position;
  private readonly store: RouteStore;
  private readonly bulkBytes: number;
  private openBulk: OpenBulk;
  /** Those that have not joined that bulk yet. */
  private entries: Entry[] = [];
  private bytes = 0;
  /** Where among them the entries of an envelope that is still being read begin. */
  private envelopeAt?: number;
  private stored: Position;
  private committed: Position;
  /** The latest bulk, and the one before it. */
  private inFlight?: Promise<void>;
  private inFlightBefore?: Promise<void>;
  private readonly uploads = new Map<Entry, Upload>();

  constructor(
    private readonly claim: Claim,
    private readonly rules: RouteRules,
    private readonly context: RouteContext,
  ) {
    this.store = context.store;
    this.bulkBytes = bulkBytesFor(rules.layouts.length, this.store.limits().memoryBytes);
    this.openBulk = this.newBulk();
    this.reading = this.stored = this.committed = claim.view.intake.position;
  }

  get full(): boolean {
    const { bytes, entries } = this.openBulk;
    return bytes + this.bytes >= this.bulkBytes || entries + this.entries.length >= BULK_ITEMS;
  }

  get envelopeIsStored(): boolean {
    return this.claim.hasUncommitted;
  }

  get latest(): Entry | undefined {
    return this.entries.at(-1);
  }

  readonly add = (entry: Entry): void => {
    this.entries.push(entry);
    this.bytes += entryBytes(entry);
  };

  /** For a dead message whose content was streamed to a blob of its own. */
  addWithUpload(entry: Entry, upload: Upload): void {
    this.uploads.set(entry, upload);
    this.add(entry);
  }

  beginEnvelope(): void {
    this.envelopeAt = this.entries.length;
  }

  /** If parts of the envelope are stored, `drain` has to follow, which commits them. */
  endEnvelope(): void {
    this.envelopeAt = undefined;
    this.openBulk.isOfEnvelope = false;
  }

  /** Takes back whatever came of the envelope that is being read. */
  async dropEnvelope(): Promise<void> {
    await this.inFlight;
    for (const entry of this.entries.splice(this.envelopeAt ?? Infinity)) this.bytes -= entryBytes(entry);
    if (this.openBulk.isOfEnvelope) this.openBulk = this.newBulk();
    this.endEnvelope();
    if (!this.claim.hasUncommitted) return;
    this.stored = this.committed;
    await this.claim.put({ discard: true });
  }

  /** Moves entries into the bulk early, so that most of their objects are collected in the young generation. */
  pack(): void {
    const { entries, envelopeAt, openBulk } = this;
    if (envelopeAt === 0 && openBulk.entries === 0) openBulk.isOfEnvelope = true;
    const end = envelopeAt === undefined || openBulk.isOfEnvelope ? entries.length : envelopeAt;
    let count = 0;
    while (count < end && openBulk.builder.takes(entries[count] as Entry)) this.packEntry(entries[count++] as Entry);
    entries.splice(0, count);
    if (envelopeAt) this.envelopeAt = envelopeAt - count;
  }

  async storeFullBulks(): Promise<void> {
    this.pack();
    while (this.full) await this.storeOne();
  }

  /** Stores and commits everything up to `reading`, which is not within an envelope. */
  async drain(): Promise<void> {
    const behind = () => this.committed.message !== this.reading.message || this.committed.n !== this.reading.n;
    while (this.openBulk.entries + this.entries.length > 0 || behind()) await this.storeOne();
    await this.inFlight;
  }

  /** Stores the latest entry, which is of an envelope, with a file as its bytes. With `isLast`, the envelope ends there. */
  async storeStreamed(isLast: boolean, streamer: Streamer): Promise<void> {
    await this.storeOne(streamer, isLast);
    if (isLast) this.endEnvelope();
  }

  /** No call is in flight afterwards. */
  async settle(): Promise<void> {
    await Promise.allSettled([this.inFlightBefore, this.inFlight]);
  }

  private newBulk(): OpenBulk {
    const builder = new BulkBuilder(this.rules.layouts, this.bulkBytes);
    return { builder, entries: 0, bytes: 0, uploads: [], retriedItems: 0, isOfEnvelope: false };
  }

  private packEntry(entry: Entry): void {
    const { openBulk, uploads } = this;
    const { intake, entries } = this.claim.view;
    const bytes = entryBytes(entry);
    openBulk.builder.add(entry);
    openBulk.entries++;
    openBulk.bytes += bytes;
    this.bytes -= bytes;
    if (uploads.size > 0 && uploads.has(entry)) openBulk.uploads.push(uploads.get(entry) as Upload);
    const isRetried = intake.kind === 'retry' && entry.prepared && entry.n === 0;
    if (isRetried && isItemId((entries?.[entry.message] as Retry).id)) openBulk.retriedItems++;
  }

  private async storeOne(streamer?: Streamer, endsEnvelope = false): Promise<void> {
    await this.inFlightBefore;
    const { next, crowded } = this.claim.pressure;
    if (next !== 'go' || crowded) await this.awaitRoom();
    this.pack();
    const { openBulk, claim } = this;
    const { uploads } = openBulk;
    const { message, n, acknowledged } = this.entries[0] ?? this.reading;
    const to = acknowledged ? { message, n, acknowledged } : { message, n };
    const bulk = this.build(openBulk, to);
    if (streamer) uploads.push(await streamInto(bulk, streamer));
    const progress: Progress = { bulk, uploads };
    if (!openBulk.isOfEnvelope || endsEnvelope) this.committed = progress.commit = to;
    if (to.message === claim.view.intake.count) progress.releases = this.heldBlobs();

    this.stored = to;
    this.openBulk = this.newBulk();
    [this.inFlightBefore, this.inFlight] = [this.inFlight, claim.put(progress)];
    this.inFlight.catch(() => undefined);
    this.context.policy.noteProgress();
  }

  private build({ builder, retriedItems }: OpenBulk, to: Position): Bulk {
    const { view, ordinal, attempt } = this.claim;
    const { name, dedupe } = this.store.route;
    const names = { id: bulkId(name, view.id, ordinal), route: name, intake: view.id, attempt };
    const bulk = builder.build(names, { from: this.stored, to }, dedupe?.for);
    bulk.manifest.requests = view.intake.requests ?? false;
    bulk.manifest.newItems -= retriedItems;
    return bulk;
  }

  /** The blobs that hold the content of the intake's messages. */
  private heldBlobs(): Record<string, number> {
    const { intake, entries } = this.claim.view;
    if (intake.kind === 'files') return rowsByBlob((entries as TakenFile[]).flatMap(({ copy }) => copy ?? []));
    const retries = intake.kind === 'retry' ? (entries as Retry[]) : [];
    return rowsByBlob(retries.flatMap(({ details }) => details.content?.[0] ?? []));
  }

  async awaitRoom(): Promise<void> {
    const { claim, store, context } = this;
    await this.inFlight;
    let wasFull = false;
    for (let { next } = claim.pressure; next !== 'go'; { next } = claim.pressure) {
      if (next === 'overflow') {
        const limit = formatSize(store.limits().memoryBytes);
        const remedy = store.payloads.spill ? 'raise store.memory' : 'set store.spill';
        throw new MessageError(`its items do not fit in the store, which is limited to ${limit}; ${remedy}`);
      }
      if (next === 'park') throw new ReleaseIntake({ parked: true });
      if (next === 'yield') throw new Error(STORE_FULL);
      if (context.stopping.aborted) throw new ReleaseIntake();
      // A crash suspect that waited here would block those of other routes, and be blamed for any restart meanwhile.
      if (claim.isCrashSuspect) throw new ReleaseIntake({ acquitted: true });
      if (next === 'full') store.problems.report('splitter', 'storing items', STORE_FULL);
      wasFull ||= next === 'full';
      await sleepUnlessAborted(ASK_AGAIN_MS, context.stopping);
      await claim.put();
    }
    store.problems.clear('splitter', 'storing items', wasFull);
  }
}

/** The file follows the bulk's payload, and each row that was rendered as no bytes points to it. */
async function streamInto({ manifest, payload }: Bulk, streamer: Streamer): Promise<Upload> {
  const upload = await streamer(manifest.blob as string, payload, manifest.sizes.length);
  for (const slice of manifest.slices) {
    if (manifest.sizes[slice.row] !== 0) continue;
    manifest.sizes[slice.row] = upload.bytes - payload.length;
    slice.offset = payload.length;
  }
  return upload;
}
