import { hash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Route } from '#config';
import {
  andThen,
  errorText,
  itemId,
  stringifyJson,
  type Eventually,
  type Item,
  type ItemScope,
  type MessageFacts,
} from '#core';
import { formatNamed, openReader, type ItemSink, type OpenReader, type Reader } from '#formats';
import type { Fault, Mapper, Output, Prepared } from '#mapping';
import { boundedError, causeOf, jsonOf, keptFacts, type DeadDetails } from './dead-letter';
import type { Entry, Note } from './entry';
import { layoutOf, type Layout } from './layout';

/** Leases and locks are renewed on this event loop, so mapping lets go of it this often. */
const TURN_MS = 15;

/** What reading a route's messages needs, made once. */
export class RouteRules {
  readonly layouts: Layout[];
  readonly openReader: OpenReader;
  readonly enveloped: boolean;
  readonly isRaw: boolean;
  readonly keepsNotes: boolean;
  turnEndsMs = 0;

  constructor(
    readonly route: Route,
    readonly mapper: Mapper,
  ) {
    this.layouts = route.to.map((destination) => layoutOf(route, destination));
    this.openReader = openReader(route.read);
    this.enveloped = formatNamed(route.read.format).enveloped;
    this.isRaw = route.read.format === 'raw';
    this.keepsNotes = this.layouts.some((layout) => layout.source);
  }

  /** A file's name decides only where the route says nothing, and never for content that is passed on unread. */
  isGzipped(fileName: string): boolean {
    const { compress } = this.route.read;
    return compress ? compress === 'gzip' : !this.isRaw && fileName.toLowerCase().endsWith('.gz');
  }
}

export interface Incoming {
  /** Its place in the intake. */
  readonly place: number;
  /** The id that its items are numbered under: its own, or that of a dead item which is read again. */
  readonly origin: string;
  readonly facts: MessageFacts;
  /** Limits a retry to the destinations that lack the item. */
  readonly only?: string[];
}

class Scope implements ItemScope {
  constructor(
    private readonly incoming: Incoming,
    private readonly n: number,
  ) {}

  get message(): MessageFacts {
    return this.incoming.facts;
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
  private reader?: Reader;
  /** Set while an item is awaited: what the reader finds meanwhile waits its turn. */
  private pending?: Promise<void>;

  /** The first `skip` items are in the store already. */
  constructor(
    private readonly rules: RouteRules,
    private readonly incoming: Incoming,
    private readonly skip: number,
    private readonly emit: (entry: Entry) => void,
  ) {}

  /** Reads a chunk, and with `last` the end of the message after it. */
  read(chunk: Buffer, last: boolean): Eventually<void> {
    this.reader ??= this.rules.openReader(this);
    try {
      if (chunk.length > 0) this.reader.push(chunk);
      if (last) this.reader.end();
    } catch (error) {
      return andThen(this.settled(), () => {
        throw error;
      });
    }
    return this.settled();
  }

  /** Takes an item that needs no reading: one that is retried, or that stands for a streamed file. */
  take(item: Item, expanded: boolean): Eventually<void> {
    this.inTurn(() => (expanded ? this.prepare(item, item, 'item') : this.expand(item)));
    return this.settled();
  }

  item(record: Item): void {
    this.inTurn(() => this.expand(record));
  }

  fault(error: string, content: Buffer): void {
    this.inTurn(() => this.reject({ stage: 'read', error }, 'message', content));
  }

  /** The entry for the message as a dead letter. Its first `kept` items have gone on. */
  deadMessage(error: unknown, kept: number, retried?: DeadDetails): Entry {
    const text = errorText(error);
    const entry: Entry = { message: this.incoming.place, n: kept };
    this.condemn(entry, this.incoming.origin, [{ stage: 'read', error: text }], {
      form: retried?.form ?? 'message',
      skip: kept,
    });
    if (entry.dead) entry.dead.details.meta = retried?.meta;
    return entry;
  }

  private inTurn(step: Step): void {
    if (!this.pending && Date.now() > this.rules.turnEndsMs) this.pending = this.pause();
    const result = this.pending ? this.pending.then(() => this.afterAnyPause(step)) : step();
    if (result instanceof Promise) this.pending = result;
  }

  private afterAnyPause(step: Step): Eventually<void> {
    return Date.now() > this.rules.turnEndsMs ? this.pause().then(step) : step();
  }

  private async pause(): Promise<void> {
    await nextTurn();
    this.rules.turnEndsMs = Date.now() + TURN_MS;
  }

  private settled(): Eventually<void> {
    const { pending } = this;
    this.pending = undefined;
    return pending;
  }

  private expand(record: Item): Eventually<void> {
    const { mapper, route } = this.rules;
    if (!mapper.expand) return this.prepare(record, record, 'record');
    return andThen(mapper.expand(record, new Scope(this.incoming, this.n + 1)), (parts) => {
      if (!Array.isArray(parts)) return this.reject(parts, 'record', Buffer.from(jsonOf(record)), record);
      return this.prepareParts(parts, 0, route.split ? undefined : record);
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
    if (++this.n <= this.skip) return;
    const prepared = this.rules.mapper.prepare(item, new Scope(this.incoming, this.n), this.incoming.only);
    if (prepared instanceof Promise) return prepared.then((ready) => this.finish(ready, item, source, form));
    this.finish(prepared, item, source, form);
  }

  private finish(prepared: Prepared, item: Item, source: Item, form: 'record' | 'item'): void {
    const entry: Entry = { message: this.incoming.place, n: this.n - 1, prepared };
    if (prepared.dedupe !== undefined && !this.incoming.only) {
      entry.dedupe = hash('sha256', prepared.dedupe, 'base64url').slice(0, 22);
    }
    if (this.rules.keepsNotes) entry.notes = prepared.outputs.map((output) => this.note(item, output, entry.dedupe));
    if (prepared.faults?.length) {
      entry.content = source.bytes ?? Buffer.from(jsonOf(source));
      const id = itemId(this.incoming.origin, this.n);
      this.condemn(entry, id, prepared.faults, { form: source.bytes ? 'message' : form }, source);
    }
    this.emit(entry);
  }

  private note(item: Item, output: Output, dedupe: string | undefined): string {
    const { source } = this.rules.layouts[output.destination] as Layout;
    if (!source) return '';
    const note: Note = {};
    if (!output.verbatim && source !== 'message') note.item = jsonOf(item);
    if (item.meta !== undefined) note.meta = stringifyJson(item.meta);
    if (this.rules.mapper.usesHeaders) note.headers = this.incoming.facts.headers;
    if (dedupe) note.dedupe = dedupe;
    if (output.totals) note.totals = output.totals;
    const text = JSON.stringify(note);
    return text === '{}' ? '' : text;
  }

  private reject(fault: Fault, form: DeadDetails['form'], content: Buffer, record?: Item): void {
    if (++this.n <= this.skip) return;
    const entry: Entry = { message: this.incoming.place, n: this.n - 1, content };
    entry.prepared = { dropped: false, outputs: [] };
    this.condemn(entry, itemId(this.incoming.origin, this.n), [fault], { form }, record);
    this.emit(entry);
  }

  private condemn(
    entry: Entry,
    id: string,
    faults: Fault[],
    rest: Pick<DeadDetails, 'form' | 'skip'>,
    source?: Item,
  ): void {
    const { facts, only } = this.incoming;
    const { stage } = faults[0] as Fault;
    const several = this.rules.layouts.length > 1;
    const error = faults
      .map((f) => (several && f.destination ? `to ${f.destination}: ${f.error}` : f.error))
      .join('; ');
    const partly = entry.prepared?.outputs.length;
    entry.dead = {
      id,
      cause: causeOf(stage, error),
      destinations: partly ? faults.flatMap((fault) => fault.destination ?? []) : only,
      details: {
        stage,
        error: boundedError(facts.path === facts.id ? error : `${facts.path}: ${error}`),
        message: keptFacts(facts, this.rules.mapper.usesHeaders || !entry.prepared),
        meta: source?.meta === undefined ? undefined : stringifyJson(source.meta),
        ...rest,
      },
    };
  }
}
