import {
  andThen,
  errorText,
  isItemId,
  itemId,
  MessageError,
  parseJson,
  pauseIfDue,
  type Eventually,
  type Item,
  type ItemScope,
  type MessageFacts,
  type Value,
} from '#core';
import {
  answersOf,
  factsOfMember,
  type Acknowledgement,
  type Answer,
  type ItemSink,
  type Packed,
  type Piece,
} from '#formats';
import type { RecordReader } from '#mapping';
import type { DeadDetails } from '../dead-letters/dead-letter';
import { Acknowledger } from './acknowledger';
import type { AnswerFate, MatchAnswers } from './answers';
import type { Entry, Incoming } from './entry';
import { EntryMaker } from './entry-maker';
import { UnreadableRun } from './neighbours';
import type { RouteRules } from './route-rules';
import { UnsentRecords } from './sent-records';

/** Yielding to the event loop mid-chunk keeps items in memory, so the caller does it unless mapping is slow. */
const GRACE_MS = 20;
const MOST_AHEAD = 256;

class Scope implements ItemScope {
  constructor(
    private readonly incoming: Incoming,
    private readonly n: number,
    readonly header: Value | undefined,
    private readonly member: string | undefined,
  ) {}

  get message(): MessageFacts {
    return factsOfMember(this.incoming.facts, this.member);
  }

  get id(): string {
    return itemId(this.incoming.origin, this.n);
  }

  get index(): number {
    return parseInt(this.id.slice(this.id.indexOf('.') + 1));
  }
}

type Step = () => Eventually<void>;

/** Turns one message into entries, in order. After an error from any method, the message can be read no further. */
export class ItemMaker implements ItemSink {
  /** The items so far, skipped ones included. */
  n = 0;
  private reader?: RecordReader;
  /** Set while an item is awaited: what the reader finds meanwhile waits its turn. */
  private pending?: Promise<void>;
  /** Entries that were begun and are not yet emitted. There are none once a method's result has settled. */
  private ahead?: Eventually<Entry>[];
  private latestRecord?: Item;
  /** On a raw route, the name of the member that the present item is. */
  private member?: string;
  private unreadable?: UnreadableRun;
  private readonly entries: EntryMaker;
  private readonly acknowledger?: Acknowledger;
  private readonly unsent?: UnsentRecords;
  /** For a dead item that is tried again: the header that it had in its file. */
  private readonly keptHeader?: Value;

  /**
   * The first `skip` items, and `acknowledged` of our own acknowledgements, are in the store already. Without `match`, a
   * partner's acknowledgements are ordinary items.
   */
  constructor(
    private readonly rules: RouteRules,
    private readonly incoming: Incoming,
    private readonly skip: number,
    private readonly emit: (entry: Entry) => void,
    private readonly match?: MatchAnswers,
    private readonly acknowledged = 0,
  ) {
    this.acknowledger = Acknowledger.of(rules, incoming);
    this.entries = new EntryMaker(rules, incoming);
    if (incoming.retried?.header !== undefined) this.keptHeader = parseJson(incoming.retried.header);
    if (rules.isRaw) this.emit = (entry) => emit(Object.assign(entry, { member: this.member }));
    if (!incoming.sent) return;
    this.unsent = new UnsentRecords(incoming.sent, this, (record, error) =>
      this.inTurn(() => this.reject((n) => this.entries.ofFault(n, { stage: 'read', error }, record))),
    );
  }

  read(piece: Piece): Eventually<void> {
    this.reader ??= this.rules.openRecords(this.unsent ?? this);
    if (this.rules.isRaw) this.member = piece.member;
    try {
      const reading = this.reader.read(piece);
      if (reading)
        return reading.then(
          () => this.afterPiece(piece),
          (error: unknown) => this.failed(error),
        );
    } catch (error) {
      return this.failed(error);
    }
    return this.afterPiece(piece);
  }

  /** Takes an item that needs no reading: one that is retried, or that stands for a streamed file. */
  take(item: Item, expanded: boolean, member?: string): Eventually<void> {
    this.member = member;
    item.header = this.keptHeader;
    this.latestRecord = item;
    if (expanded) this.inTurn(() => this.prepare(item, item, 'item'));
    else this.takeRecord(item);
    return this.ended();
  }

  item(record: Item): void {
    if (this.keptHeader !== undefined) record.header = this.keptHeader;
    this.unreadable?.end(record);
    this.unreadable = undefined;
    this.latestRecord = record;
    this.takeRecord(record);
  }

  answer(answer: Answer, content: Buffer, complaint?: string): void {
    const { neighbours } = new UnreadableRun(undefined);
    const fail = (error: string) => this.reject((n) => this.entries.ofUnreadable(n, error, content, neighbours));
    this.takeAnswers([answer], fail, () => (complaint ? fail(complaint) : undefined));
  }

  fault(error: string, content: Buffer, header?: Value): void {
    const run = (this.unreadable ??= new UnreadableRun(this.latestRecord));
    run.count++;
    this.inTurn(() => this.reject((n) => this.entries.ofUnreadable(n, error, content, run.neighbours, header)));
  }

  drop(): void {
    this.inTurn(() => this.reject((n) => this.dropped(n)));
  }

  acknowledge(acknowledgements: Iterable<Acknowledgement>): void {
    this.acknowledger?.take(acknowledgements);
  }

  /** Before `deadMessage`: emits the acknowledgements that reject `packed`, the message, if it can still be read. */
  async rejectMessage(packed: Packed | undefined, kept: number): Promise<void> {
    await this.acknowledger?.reject(kept === 0 ? packed : undefined);
    this.emitAcknowledgements(kept);
  }

  /** The entry for the message as a dead letter. Its first `kept` items have gone on. */
  deadMessage(error: unknown, kept: number, retried?: DeadDetails): Entry {
    const sentRecords = this.unsent?.count || undefined;
    const grown =
      sentRecords && !retried ? `the file grew after ${sentRecords} of its records had gone out, and now ` : '';
    const entry = this.entries.ofDeadMessage(grown + errorText(error), kept, retried);
    if (entry.dead) entry.dead.details.sentRecords = sentRecords;
    if (entry.dead && this.acknowledger) {
      const { count, sentInterchanges } = this.acknowledger;
      Object.assign(entry.dead.details, { acknowledgements: count, sentInterchanges });
      entry.acknowledged = count - (retried?.acknowledgements ?? 0);
    }
    return entry;
  }

  private takeRecord(record: Item): void {
    const answers = this.match && answersOf(record.value);
    if (!answers) return this.inTurn(() => this.expand(record));
    const fail = (error: string) => this.reject((n) => this.entries.ofFault(n, { stage: 'read', error }, record));
    this.takeAnswers(answers, fail, () => this.expand(record));
  }

  /** The look-up starts at once, so that those of one piece share their round trips. */
  private takeAnswers(answers: Answer[], fail: (error: string) => Eventually<void>, pass: Step): void {
    const found = this.match?.(answers) ?? Promise.resolve<AnswerFate>('passed');
    found.catch(() => undefined);
    this.inTurn(async () => {
      const fate = await found;
      if (fate === 'matched') return this.reject((n) => this.dropped(n));
      return fate === 'passed' ? pass() : fail(fate.error);
    });
  }

  private afterPiece({ ends }: Piece): Eventually<void> {
    return ends === 'message' ? this.ended() : this.settled();
  }

  private failed(error: unknown): Eventually<void> {
    return andThen(this.settled(), () => {
      throw error;
    });
  }

  private inTurn(step: Step): void {
    this.pending ??= pauseIfDue(GRACE_MS);
    const result = this.pending ? this.pending.then(() => this.afterAnyPause(step)) : step();
    if (result instanceof Promise) this.pending = result;
  }

  private afterAnyPause(step: Step): Eventually<void> {
    return pauseIfDue(GRACE_MS)?.then(step) ?? step();
  }

  private settled(): Eventually<void> {
    const { pending } = this;
    this.pending = undefined;
    return pending ? pending.then(() => this.catchUp()) : this.catchUp();
  }

  private ended(): Eventually<void> {
    this.unreadable?.end();
    const settled = this.settled();
    return settled ? settled.then(() => this.afterItems()) : this.afterItems();
  }

  private afterItems(): void {
    this.endEmptyRetry();
    this.emitAcknowledgements(this.n);
  }

  private emitAcknowledgements(n: number): void {
    if (this.acknowledger) for (const entry of this.acknowledger.entries(n, this.acknowledged)) this.emit(entry);
  }

  /**
   * A retry that yields no item must not lose its dead letter. Only the route's own `split` may turn an uncorrected
   * item into nothing. That item was already counted, so it is recorded as dropped.
   */
  private endEmptyRetry(): void {
    const { origin, retried } = this.incoming;
    if (!retried || this.n > (retried.skip ?? 0)) return;
    if (retried.original || (isItemId(origin) && !this.latestRecord))
      throw new MessageError('its content yields no item that could go on; correct it, or discard it');
    if (this.n > 0 || !isItemId(origin)) return;
    if (++this.n > this.skip) this.emit(this.dropped(this.n));
  }

  private dropped(n: number): Entry {
    return { message: this.incoming.place, n: n - 1, prepared: { dropped: true, outputs: [] } };
  }

  private expand(record: Item): Eventually<void> {
    const { mapper, route } = this.rules;
    if (!mapper.expand) return this.prepare(record, record, 'record');
    if (this.incoming.retried) record.decimalComma ??= this.incoming.retried.decimalComma;
    return andThen(mapper.expand(record, new Scope(this.incoming, this.n + 1, record.header, this.member)), (parts) => {
      if (!Array.isArray(parts)) return this.reject((n) => this.entries.ofFault(n, parts, record));
      return this.prepareParts(parts, 0, (route.split ?? route.group) ? undefined : record);
    });
  }

  private prepareParts(parts: Item[], first: number, record: Item | undefined): Eventually<void> {
    for (let at = first; at < parts.length; at++) {
      const part = parts[at] as Item;
      const result = this.afterAnyPause(() => this.prepare(part, record ?? part, record ? 'record' : 'item'));
      if (result instanceof Promise) return result.then(() => this.prepareParts(parts, at + 1, record));
    }
  }

  /** `source` is what a dead letter keeps of the item. */
  private prepare(item: Item, source: Item, form: 'record' | 'item'): Eventually<void> {
    const n = ++this.n;
    if (n <= this.skip) return;
    const prepared = this.rules.mapper.prepare(
      item,
      new Scope(this.incoming, n, item.header, this.member),
      this.incoming.only,
    );
    if (!(prepared instanceof Promise)) return this.inOrder(this.entries.ofItem(n, prepared, item, source, form));
    return this.inOrder(prepared.then((ready) => this.entries.ofItem(n, ready, item, source, form)));
  }

  private reject(entryOf: (n: number) => Entry): Eventually<void> {
    if (++this.n > this.skip) return this.inOrder(entryOf(this.n));
  }

  private inOrder(entry: Eventually<Entry>): Eventually<void> {
    if (!this.ahead && !(entry instanceof Promise)) return this.emit(entry);
    if (!this.rules.preparesAhead) return andThen(entry, this.emit);
    // A rejection is handled later, when the entry is emitted in order.
    if (entry instanceof Promise) entry.catch(() => undefined);
    if ((this.ahead ??= []).push(entry) >= MOST_AHEAD) return this.catchUp();
  }

  private catchUp(): Eventually<void> {
    const { ahead } = this;
    this.ahead = undefined;
    return (
      ahead &&
      Promise.all(ahead.map(async (entry) => entry)).then((ready) => ready.forEach((entry) => this.emit(entry)))
    );
  }
}
