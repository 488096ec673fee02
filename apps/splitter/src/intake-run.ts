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
import {
  isEdi,
  membersOf,
  packedIn,
  readPieces,
  wrapperOfFile,
  type Chunks,
  type Packed,
  type Piece,
  type Unwrapper,
} from '#formats';
import type { RouteContext } from '#runtime';
import type { Claim, RouteStore } from '#store';
import { BulkWriter, ReleaseIntake } from './bulk-writer';
import type { InboundMessage, InboundMessages } from './inbound-messages';
import { MessageAnswers } from './message-answers';

/** A message up to this size is read in one call. */
const SMALL_MESSAGE_BYTES = 128 * KiB;
const MESSAGES_BETWEEN_PAUSES = 8;
/** Larger content is streamed to a blob of its own. */
const INLINE_BYTES = MiB;
/** Without a spill, a dead message that is larger stays only in its mailbox. */
const LARGEST_KEPT_BYTES = 32 * MiB;
const MOST_CRASHES = 5;

/** A parsing error is caused by the message's bytes, so a retry would fail again. */
function asMessageError(error: unknown): never {
  throw error instanceof MessageError || error instanceof UnavailableError ? error : new MessageError(errorText(error));
}

function chunksOf({ content }: InboundMessage): AsyncIterable<Buffer> | Buffer[] {
  return typeof content === 'function' ? content() : [content];
}

/** One attempt at splitting an intake, from its last commit to its end. */
export class IntakeRun {
  private readonly writer: BulkWriter;
  private readonly store: RouteStore;

  constructor(
    private readonly claim: Claim,
    private readonly messages: InboundMessages,
    private readonly rules: RouteRules,
    private readonly context: RouteContext,
  ) {
    this.store = context.store;
    this.writer = new BulkWriter(claim, rules, context);
  }

  async split(): Promise<void> {
    const { writer, claim } = this;
    const { position, count, tries } = claim.view.intake;
    try {
      await writer.awaitRoom();
      for (let place = position.message; place < count; place++) {
        let inbound = this.messages(place);
        if (inbound instanceof Promise) inbound = await this.context.policy.during(inbound);
        const resumed = place === position.message;
        const skip = Math.max(resumed ? position.n : 0, inbound.retried?.skip ?? 0);
        const acknowledged = resumed ? position.acknowledged : 0;
        if (claim.isCrashSuspect) {
          await writer.drain();
          await claim.put({ trying: true });
        }
        const done = this.splitMessage(inbound, skip, acknowledged, resumed && tries >= MOST_CRASHES);
        if (done) await done;
        writer.reading = { message: place + 1, n: 0 };
        if (writer.full) await writer.storeFullBulks();
        if (place % MESSAGES_BETWEEN_PAUSES < MESSAGES_BETWEEN_PAUSES - 1) continue;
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
  private splitMessage(
    inbound: InboundMessage,
    skip: number,
    acknowledged: number | undefined,
    crashesWorkers: boolean,
  ): Eventually<void> {
    const { rules, writer } = this;
    const { content, retried, sizeBytes } = inbound;
    if (inbound.isEmpty) return;
    const answers = isEdi(rules.route.read) ? new MessageAnswers(this.store, inbound.facts.id) : undefined;
    const maker = new ItemMaker(rules, inbound, skip, writer.add, answers?.match, acknowledged);
    const isMessage = !retried || retried.form === 'message';
    const wrapper = isMessage ? this.wrapperOf(inbound) : undefined;
    const enveloped = rules.enveloped || !!wrapper || !isMessage;
    const fail = (error: unknown) =>
      this.makeDeadLetter(inbound, maker, enveloped ? skip : Math.max(skip, maker.n), error, !crashesWorkers);
    if (enveloped) writer.beginEnvelope();
    try {
      if (crashesWorkers) throw new MessageError(`reading it has brought down ${MOST_CRASHES} workers in a row`);
      if (inbound.fault) throw inbound.fault;
      let done: Eventually<void>;
      if (!isMessage) done = this.takeRetried(inbound, maker);
      else if (rules.isRaw && (wrapper || sizeBytes > INLINE_BYTES)) done = this.streamRaw(inbound, maker, wrapper);
      else if (wrapper || rules.readsInSteps || typeof content === 'function' || sizeBytes > SMALL_MESSAGE_BYTES)
        done = this.stream(inbound, maker, skip, wrapper);
      else done = read(maker, { bytes: content, ends: 'message' });
      if (done) return done.then(() => this.finish(inbound, answers)).catch(fail);
      writer.endEnvelope();
    } catch (error) {
      return fail(error);
    }
  }

  private wrapperOf(inbound: InboundMessage): Unwrapper | undefined {
    const { intake, names } = this.claim.view;
    const { read } = this.rules.route;
    if (intake.kind === 'pushed') return wrapperOfFile(read, names?.[inbound.place] ?? '');
    // A dead item was unpacked with its message.
    return isItemId(inbound.origin) ? undefined : wrapperOfFile(read, inbound.facts.name);
  }

  private async finish({ place }: InboundMessage, answers?: MessageAnswers): Promise<void> {
    // Before the commit: after a crash the message is read again, and an answer that is repeated changes nothing.
    if (answers && !answers.isEmpty) await this.context.policy.during(answers.apply());
    if (!this.writer.envelopeIsStored) return this.writer.endEnvelope();
    // The store may still refuse it as too large, so the envelope stays open until there is room for the rest.
    await this.writer.awaitRoom();
    this.writer.endEnvelope();
    this.writer.reading = { message: place + 1, n: 0 };
    await this.writer.drain();
  }

  private packed(inbound: InboundMessage, wrapper: Unwrapper | undefined, isWatched = wrapper?.hasMembers): Packed {
    const chunks = chunksOf(inbound);
    return packedIn(wrapper, isWatched ? this.watched(chunks) : chunks, this.rules.route.read);
  }

  /** A wrapper may take in a whole message before it gives any content. */
  private async *watched(chunks: Chunks): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      if (this.context.stopping.aborted) throw new ReleaseIntake();
      this.context.policy.noteProgress();
      yield chunk;
    }
  }

  private async stream(
    inbound: InboundMessage,
    maker: ItemMaker,
    skip: number,
    wrapper: Unwrapper | undefined,
  ): Promise<void> {
    const { writer, context } = this;
    await readPieces(this.packed(inbound, wrapper), async (piece) => {
      if (context.stopping.aborted && !piece.ends) throw new ReleaseIntake();
      await read(maker, piece);
      context.policy.noteProgress();
      if (piece.ends === 'message' || maker.n <= skip) return;
      writer.reading = { message: inbound.place, n: maker.n };
      await writer.storeFullBulks();
    });
  }

  private async takeRetried(inbound: InboundMessage, maker: ItemMaker): Promise<void> {
    const { form, meta } = inbound.retried ?? {};
    const content = await whole(chunksOf(inbound));
    if (form === 'output') return this.writer.add(renderedEntry(this.rules, inbound, content));
    const text = content.toString();
    try {
      const item: Item = { value: parseJson(text), meta: meta === undefined ? undefined : parseJson(meta) };
      await maker.take(item, form === 'item');
    } catch (error) {
      asMessageError(error);
    }
  }

  /** Each member of a large raw message is routed as an item without bytes, and then streamed to a bulk of its own. */
  private async streamRaw(inbound: InboundMessage, maker: ItemMaker, wrapper: Unwrapper | undefined): Promise<void> {
    const { writer, store } = this;
    writer.endEnvelope();
    await writer.drain();
    writer.beginEnvelope();
    for await (const member of membersOf(this.packed(inbound, wrapper))) {
      await maker.take({ value: {}, bytes: Buffer.alloc(0) }, false, member.name);
      const { dead, prepared } = writer.latest ?? {};
      if (dead) throw new MessageError(dead.details.error);
      if (!prepared?.outputs.some(({ data }) => data.length === 0)) continue;
      const isLast = !wrapper?.hasMembers;
      writer.reading = isLast ? { message: inbound.place + 1, n: 0 } : { message: inbound.place, n: maker.n };
      await writer.storeStreamed(isLast, (blob, header, refs) =>
        store.payloads.upload(blob, this.limited(header, member.chunks, isLast ? inbound.sizeBytes : 0), refs),
      );
    }
  }

  /** Fails if raw content, or the message that holds it, is too large for the store or for a batch. */
  private async *limited(header: Buffer, content: Chunks, messageBytes: number): AsyncIterable<Buffer> {
    const { store, context } = this;
    const { largestUpload } = store.payloads;
    const largest = Math.min(largestUpload, ...store.route.to.map(({ batch }) => batch?.bytes ?? Infinity));
    yield header;
    let bytes = 0;
    for await (const chunk of content) {
      if (context.stopping.aborted) throw new ReleaseIntake();
      if (Math.max((bytes += chunk.length), messageBytes) > largest) {
        const limit = largest === largestUpload ? 'the store takes without store.spill' : 'batch.bytes allows';
        throw new MessageError(`it is larger than the ${formatSize(largest)} that ${limit}`);
      }
      context.policy.noteProgress();
      yield chunk;
    }
  }

  /** Makes the message a dead letter, if the fault is its own. Its first `kept` items have gone on. */
  private async makeDeadLetter(
    inbound: InboundMessage,
    maker: ItemMaker,
    kept: number,
    error: unknown,
    mayReread: boolean,
  ): Promise<void> {
    if (!(error instanceof MessageError || error instanceof FileGoneError)) throw error;
    const { writer, store, claim } = this;
    await writer.dropEnvelope();
    if (this.rules.acknowledgesTo !== undefined) {
      const isReadable = mayReread && !inbound.fault && error instanceof MessageError;
      const packed = isReadable ? this.packed(inbound, this.wrapperOf(inbound), true) : undefined;
      await maker.rejectMessage(packed, kept).catch((cause: unknown) => {
        if (!(cause instanceof FileGoneError)) throw cause;
      });
    }
    const entry = maker.deadMessage(error, kept, inbound.retried);
    const largest = store.payloads.spill
      ? Infinity
      : Math.min(inbound.isOnlyCopy ? Infinity : LARGEST_KEPT_BYTES, store.payloads.largestUpload);
    if (error instanceof FileGoneError || inbound.sizeBytes > largest) return writer.add(entry);
    const content = chunksOf(inbound);
    if (inbound.sizeBytes <= INLINE_BYTES) return writer.add({ ...entry, content: await whole(content) });

    const blob = `${bulkId(store.route.name, claim.view.id, claim.ordinal)}!${claim.attempt}-${inbound.place}`;
    const upload = await this.context.policy.during(store.payloads.upload(blob, content, 1));
    if (entry.dead) entry.dead.details.content = [blob, 0, upload.bytes];
    writer.addWithUpload(entry, upload);
  }
}

function read(maker: ItemMaker, piece: Piece): Eventually<void> {
  try {
    return maker.read(piece)?.catch(asMessageError);
  } catch (error) {
    asMessageError(error);
  }
}
