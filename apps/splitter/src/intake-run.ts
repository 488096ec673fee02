import { ItemMaker, renderedEntry, type RouteRules } from '#batching';
import { FileGoneError } from '#connectors';
import {
  bulkId,
  errorText,
  formatSize,
  isItemId,
  KiB,
  MessageError,
  MiB,
  parseJson,
  pauseIfDue,
  UnavailableError,
  whole,
  type Eventually,
  type Item,
} from '#core';
import { gunzipped } from '#formats';
import type { Runtime } from '#runtime';
import type { Claim, RouteStore } from '#store';
import type { Arrival, Arrivals } from './arrivals';
import { BulkWriter, HandBack } from './bulk-writer';

/** How much is read between checks of whether a bulk is full, or other work is waiting for the event loop. */
const CHUNK_BYTES = 32 * KiB;
/** A message up to this size is read in one call. */
const SMALL_MESSAGE_BYTES = 128 * KiB;
const MESSAGES_AT_A_GO = 8;
/** Larger content is streamed to a blob of its own. */
const INLINE_BYTES = MiB;
/** Without a spill, a dead message that is larger stays only in its mailbox. */
const LARGEST_KEPT_BYTES = 32 * MiB;
const TRIES_OF_A_KILLER = 5;

/** Whatever goes wrong in reading comes of the message's bytes, and would go wrong again. */
function asMessageError(error: unknown): never {
  throw error instanceof MessageError || error instanceof UnavailableError ? error : new MessageError(errorText(error));
}

function chunksOf({ content }: Arrival): AsyncIterable<Buffer> | Buffer[] {
  return typeof content === 'function' ? content() : [content];
}

/** One attempt at splitting an intake, from its last commit to its end. */
export class IntakeRun {
  private readonly writer: BulkWriter;

  constructor(
    private readonly claim: Claim,
    private readonly arrivals: Arrivals,
    private readonly rules: RouteRules,
    private readonly store: RouteStore,
    private readonly runtime: Runtime,
  ) {
    this.writer = new BulkWriter(claim, rules, store, runtime);
  }

  async split(): Promise<void> {
    const { writer, claim } = this;
    const { position, count, tries } = claim.view.intake;
    try {
      await writer.awaitRoom();
      for (let place = position.message; place < count; place++) {
        let arrival = this.arrivals(place);
        if (arrival instanceof Promise) arrival = await this.runtime.activity.during(arrival);
        const resumed = place === position.message;
        const skip = Math.max(resumed ? position.n : 0, arrival.retried?.skip ?? 0);
        if (claim.isSuspect) {
          await writer.drain();
          await claim.put({ trying: true });
        }
        const done = this.splitMessage(arrival, skip, resumed && tries >= TRIES_OF_A_KILLER);
        if (done) await done;
        writer.reading = { message: place + 1, n: 0 };
        if (writer.full) await writer.storeFullBulks();
        if (place % MESSAGES_AT_A_GO < MESSAGES_AT_A_GO - 1) continue;
        writer.pack();
        const pause = pauseIfDue();
        if (pause) await pause;
      }
      await writer.drain();
    } finally {
      await writer.settle();
    }
  }

  /** Stays synchronous for a small message whose items need no waiting, as nearly all HTTP messages are. */
  private splitMessage(arrival: Arrival, skip: number, isKiller: boolean): Eventually<void> {
    const { rules, writer } = this;
    const { content, retried, sizeBytes } = arrival;
    if (arrival.isSpent) return;
    const maker = new ItemMaker(rules, arrival, skip, writer.add);
    const isMessage = !retried || retried.form === 'message';
    const gzipped = isMessage && this.isGzipped(arrival);
    const enveloped = rules.enveloped || gzipped || !isMessage;
    const fail = (error: unknown) => this.condemn(arrival, maker, enveloped ? skip : Math.max(skip, maker.n), error);
    if (enveloped) writer.beginEnvelope();
    try {
      if (isKiller) throw new MessageError(`reading it has brought down ${TRIES_OF_A_KILLER} workers in a row`);
      if (arrival.fault) throw arrival.fault;
      let done: Eventually<void>;
      if (!isMessage) done = this.takeRetried(arrival, maker);
      else if (rules.isRaw && (gzipped || sizeBytes > INLINE_BYTES)) done = this.passOn(arrival, maker, gzipped);
      else if (gzipped || typeof content === 'function' || sizeBytes > SMALL_MESSAGE_BYTES)
        done = this.stream(arrival, maker, skip, gzipped);
      else done = read(maker, content, true);
      if (done) return done.then(() => this.finish(arrival)).catch(fail);
      writer.endEnvelope();
    } catch (error) {
      return fail(error);
    }
  }

  private isGzipped(arrival: Arrival): boolean {
    const { intake, names } = this.claim.view;
    if (intake.kind === 'http') return this.rules.isGzipped(names?.[arrival.place] ?? '');
    // A dead item was unpacked with its message.
    return !isItemId(arrival.origin) && this.rules.isGzipped(arrival.facts.name);
  }

  private async finish({ place }: Arrival): Promise<void> {
    if (!this.writer.envelopeIsStored) return this.writer.endEnvelope();
    // The store may yet refuse it as too large, so it is an envelope until there is room for the rest.
    await this.writer.awaitRoom();
    this.writer.endEnvelope();
    this.writer.reading = { message: place + 1, n: 0 };
    await this.writer.drain();
  }

  private bytesOf(arrival: Arrival, gzipped: boolean): AsyncIterable<Buffer> | Buffer[] {
    return gzipped ? gunzipped(chunksOf(arrival), this.store.route.read.maxExpandedBytes) : chunksOf(arrival);
  }

  private async stream(arrival: Arrival, maker: ItemMaker, skip: number, gzipped: boolean): Promise<void> {
    const { writer, runtime } = this;
    for await (const chunk of this.bytesOf(arrival, gzipped)) {
      for (let start = 0; start < chunk.length; start += CHUNK_BYTES) {
        if (runtime.stopping.aborted) throw new HandBack();
        await read(maker, chunk.subarray(start, start + CHUNK_BYTES), false);
        runtime.activity.note();
        await pauseIfDue();
        if (maker.n <= skip) continue;
        writer.reading = { message: arrival.place, n: maker.n };
        await writer.storeFullBulks();
      }
    }
    await read(maker, Buffer.alloc(0), true);
  }

  private async takeRetried(arrival: Arrival, maker: ItemMaker): Promise<void> {
    const { form, meta } = arrival.retried ?? {};
    const content = await whole(chunksOf(arrival));
    if (form === 'output') return this.writer.add(renderedEntry(this.rules, arrival, content));
    const text = content.toString();
    try {
      const item: Item = { value: parseJson(text), meta: meta === undefined ? undefined : parseJson(meta) };
      await maker.take(item, form === 'item');
    } catch (error) {
      asMessageError(error);
    }
  }

  /** A large raw message is routed as an item without bytes, and then streamed to a bulk of its own. */
  private async passOn(arrival: Arrival, maker: ItemMaker, gzipped: boolean): Promise<void> {
    const { writer, store, runtime } = this;
    const largest = Math.min(
      store.payloads.largestUpload,
      ...store.route.to.map(({ batch }) => batch?.bytes ?? Infinity),
    );
    writer.endEnvelope();
    await writer.drain();
    writer.beginEnvelope();
    await maker.take({ value: {}, bytes: Buffer.alloc(0) }, false);
    const { dead, prepared } = writer.latest ?? {};
    if (dead) throw new MessageError(dead.details.error);
    if (!prepared?.outputs.some(({ data }) => data.length === 0)) return;

    const chunks = this.bytesOf(arrival, gzipped);
    async function* content(header: Buffer) {
      yield header;
      let bytes = 0;
      for await (const chunk of chunks) {
        if (runtime.stopping.aborted) throw new HandBack();
        if (Math.max((bytes += chunk.length), arrival.sizeBytes) > largest) {
          const limit =
            largest === store.payloads.largestUpload ? 'the store takes without store.spill' : 'batch.bytes allows';
          throw new MessageError(`it is larger than the ${formatSize(largest)} that ${limit}`);
        }
        runtime.activity.note();
        yield chunk;
      }
    }
    await writer.storeStreamed({ message: arrival.place + 1, n: 0 }, (blob, header, refs) =>
      store.payloads.upload(blob, content(header), refs),
    );
  }

  /** Makes the message a dead letter, if the fault is its own. Its first `kept` items have gone on. */
  private async condemn(arrival: Arrival, maker: ItemMaker, kept: number, error: unknown): Promise<void> {
    if (!(error instanceof MessageError || error instanceof FileGoneError)) throw error;
    const { writer, store, claim } = this;
    await writer.dropEnvelope();
    const entry = maker.deadMessage(error, kept, arrival.retried);
    const largest = store.payloads.spill
      ? Infinity
      : Math.min(arrival.isOnlyCopy ? Infinity : LARGEST_KEPT_BYTES, store.payloads.largestUpload);
    if (error instanceof FileGoneError || arrival.sizeBytes > largest) return writer.add(entry);
    const content = chunksOf(arrival);
    if (arrival.sizeBytes <= INLINE_BYTES) return writer.add({ ...entry, content: await whole(content) });

    const blob = `${bulkId(store.route.name, claim.view.id, claim.ordinal)}!${claim.attempt}-${arrival.place}`;
    const upload = await this.runtime.activity.during(store.payloads.upload(blob, content, 1));
    if (entry.dead) entry.dead.details.content = [blob, 0, upload.bytes];
    writer.addWithUpload(entry, upload);
  }
}

function read(maker: ItemMaker, chunk: Buffer, last: boolean): Eventually<void> {
  try {
    return maker.read(chunk, last)?.catch(asMessageError);
  } catch (error) {
    asMessageError(error);
  }
}
