import { isItemId, itemId, KiB, shortHash, stringifyJson, type Item, type Value } from '#core';
import type { Fault, Output, Prepared } from '#mapping';
import {
  boundedError,
  causeOf,
  isSameFault,
  jsonOf,
  keptFacts,
  shownIndex,
  type DeadDetails,
} from '../dead-letters/dead-letter';
import type { Layout } from '../layout';
import type { Entry, Incoming, Note } from './entry';
import type { Neighbours } from './neighbours';
import type { RouteRules } from './route-rules';

type FormDetails = Pick<DeadDetails, 'form' | 'skip' | 'neighbours' | 'header'>;

/** A dead letter keeps a header of this size even if the route reads none, since the route may be mended to. */
const SMALL_HEADER_CHARACTERS = 4 * KiB;

/** Makes one message's entries, with their notes and dead letters. `n` counts its items from 1. */
export class EntryMaker {
  private latestHeader?: { value: Value; json: string };
  private notedHeader?: string;

  constructor(
    private readonly rules: RouteRules,
    private readonly incoming: Incoming,
  ) {}

  /** `source` is what a dead letter keeps of the item. */
  ofItem(n: number, prepared: Prepared, item: Item, source: Item, form: 'record' | 'item'): Entry {
    const entry: Entry = { message: this.incoming.place, n: n - 1, prepared };
    const { only, retried } = this.incoming;
    // An item that left its batch without its `dedupe` key recorded would count as a duplicate of itself.
    if (prepared.dedupe !== undefined && !(retried?.batch && !retried.dedupe)) {
      entry.dedupe = shortHash(prepared.dedupe, 22);
      if (only) entry.only = only;
    }
    if (this.rules.keepsNotes) {
      const common: Note = { dedupe: entry.dedupe };
      if (item.header !== undefined && this.rules.mapper.usesFileHeader) {
        const header = this.keptHeader(item.header);
        if (header === this.notedHeader) entry.sharedHeader = header;
        else common.header = this.notedHeader = header;
      }
      entry.notes = this.notes(item, prepared.outputs, common);
    }
    if (prepared.faults?.length) {
      entry.content = source.bytes ?? Buffer.from(jsonOf(source));
      const id = itemId(this.incoming.origin, n);
      this.markDead(entry, id, prepared.faults, { form: source.bytes ? 'message' : form }, source);
    }
    return entry;
  }

  /** For an item that failed before it could be prepared. */
  ofFault(n: number, fault: Fault, record: Item): Entry {
    return this.ofDeadItem(n, fault, Buffer.from(jsonOf(record)), { form: 'record' }, record);
  }

  /** For a record that could not be read. `content` is a message that holds it alone. */
  ofUnreadable(n: number, error: string, content: Buffer, neighbours: Neighbours, header?: Value): Entry {
    const { origin, retried, sent } = this.incoming;
    // A dead item is read again without the rest of its message, and a file that has grown without its start.
    const known = isItemId(origin)
      ? retried?.neighbours
      : sent
        ? { fingerprints: neighbours.fingerprints }
        : neighbours;
    return this.ofDeadItem(n, { stage: 'read', error }, content, {
      form: 'message',
      neighbours: known,
      header: this.keptHeader(header),
    });
  }

  ofDeadMessage(error: string, kept: number, retried?: DeadDetails): Entry {
    const entry: Entry = { message: this.incoming.place, n: kept };
    this.markDead(entry, this.incoming.origin, [{ stage: 'read', error }], {
      form: retried?.form ?? 'message',
      skip: kept,
      neighbours: retried?.neighbours,
    });
    if (entry.dead) entry.dead.details.meta = retried?.meta;
    return entry;
  }

  private ofDeadItem(n: number, fault: Fault, content: Buffer, rest: FormDetails, record?: Item): Entry {
    const prepared = { dropped: false, outputs: [], index: fault.index };
    const entry: Entry = { message: this.incoming.place, n: n - 1, content, prepared };
    this.markDead(entry, itemId(this.incoming.origin, n), [fault], rest, record);
    return entry;
  }

  /** A note may hold the whole item, so destinations that need the same one share it. */
  private notes(item: Item, outputs: Output[], common: Note): string[] {
    if (outputs.length === 1) return [this.note(item, outputs[0] as Output, common)];
    const known = new Map<string, string>();
    return outputs.map((output) => {
      const { source } = this.rules.layouts[output.destination] as Layout;
      const kind = `${source} ${output.verbatim} ${output.totals ? JSON.stringify(output.totals) : ''}`;
      if (!known.has(kind)) known.set(kind, this.note(item, output, common));
      return known.get(kind) as string;
    });
  }

  private note(item: Item, output: Output, { header, dedupe }: Note): string {
    const { source } = this.rules.layouts[output.destination] as Layout;
    const note: Note = {};
    if (source) {
      if (!output.verbatim && source !== 'message') note.item = jsonOf(item);
      if (item.meta !== undefined) note.meta = stringifyJson(item.meta);
      if (this.rules.mapper.usesHeaders) note.headers = this.incoming.facts.headers;
    }
    if (header) note.header = header;
    if (dedupe) note.dedupe = dedupe;
    if (output.totals) note.totals = output.totals;
    return Object.keys(note).length > 0 ? JSON.stringify(note) : '';
  }

  /** As JSON, if it is to be kept. */
  private keptHeader(value: Value | undefined): string | undefined {
    const kept = this.incoming.retried?.header;
    if (kept !== undefined || value === undefined) return kept;
    if (this.latestHeader?.value !== value) this.latestHeader = { value, json: stringifyJson(value) };
    const { json } = this.latestHeader;
    return this.rules.mapper.usesFileHeader || json.length <= SMALL_HEADER_CHARACTERS ? json : undefined;
  }

  private markDead(entry: Entry, id: string, faults: Fault[], rest: FormDetails, source?: Item): void {
    const { facts, only, origin, retried } = this.incoming;
    const { stage } = faults[0] as Fault;
    const several = this.rules.layouts.length > 1;
    const error = faults
      .map((f) => (several && f.destination ? `to ${f.destination}: ${f.error}` : f.error))
      .join('; ');
    const text = boundedError(facts.path === facts.id ? error : `${facts.path}: ${error}`);
    // A dead item is read again by itself, so only its earlier error has its place in the message.
    const earlier = id === origin && isItemId(id) && !retried?.original ? retried?.error : undefined;
    const partly = entry.prepared?.outputs.length;
    entry.dead = {
      id,
      cause: causeOf(stage, error),
      destinations: partly ? faults.flatMap((fault) => fault.destination ?? []) : only,
      details: {
        stage,
        error: earlier && isSameFault(earlier, text) ? earlier : text,
        message: keptFacts(facts, this.rules.mapper.usesHeaders || !entry.prepared),
        meta: source?.meta === undefined ? undefined : stringifyJson(source.meta),
        header: this.keptHeader(source?.header),
        decimalComma: source?.decimalComma ?? retried?.decimalComma,
        original: retried?.original,
        index: this.rules.route.index && shownIndex(entry.prepared?.index ?? []),
        ...rest,
      },
    };
  }
}
