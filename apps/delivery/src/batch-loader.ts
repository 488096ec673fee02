import {
  allRanges,
  bulkOfBlob,
  controlSeriesOf,
  factsInRun,
  factsOf,
  framedItem,
  labelOf,
  namesOf,
  outputOf,
  readEach,
  readSmallBatches,
  readTable,
  writerOf,
  type BatchHead,
  type BlobReader,
  type Content,
  type Layout,
  type Range,
  type Row,
} from '#batching';
import type { Destination, Route } from '#config';
import { fillName, targetTraits, type Delivery } from '#connectors';
import { andThen, MiB, parseId, stampTimeMs, whole, type Eventually, type MessageFacts } from '#core';
import { acknowledgeWithinOf, contentTypeOf, packerOf, type BatchFacts, type Label, type Packer } from '#formats';
import { KeptOutput, type Claimed, type RouteStore, type Store } from '#store';
import { announce } from './announcing';

/** How much of a run is sent before its progress is saved. */
const LOAD_ITEMS = 100;
const LOAD_BYTES = MiB;

/** EDI control numbers are counted over all configured routes. */
export interface ControlNumbering {
  controlNumbers: Store['controlNumbers'];
  routes: Route[];
}

/** What one attempt sends. */
export interface LoadedBatch {
  layout: Layout;
  /** The batch, or the next items of a run. None for a batch that is not to be sent. */
  deliveries: Delivery[];
  /** For a run that has a record of its own or several items, the row of each delivery. */
  rows?: (Row & { records: number })[];
}

/** For the batch at a place among those that were loaded together. */
export type MemberLoader = (at: number, claimed: Claimed) => Eventually<LoadedBatch>;

/** Of a delivery's first item. The message is looked up only if a name needs it. */
interface FirstItem {
  blob: string;
  message?: MessageFacts;
}

class BatchDelivery implements Delivery {
  readonly id: string;
  readonly key: string;
  readonly count: number;
  readonly params?: Record<string, string>;
  readonly contentType: string;
  readonly wrapper?: Packer;

  constructor(
    private readonly route: string,
    private readonly layout: Layout,
    private readonly facts: BatchFacts,
    private readonly first: FirstItem,
    readonly attempt: number,
    params: string | undefined,
    readonly body: Delivery['body'],
    readonly sizeBytes: number | undefined,
  ) {
    ({ id: this.id, key: this.key, count: this.count } = facts);
    this.params = params === undefined ? undefined : (JSON.parse(params) as Record<string, string>);
    this.contentType = contentTypeOf(layout.write, writerOf(layout), facts.envelope);
    this.wrapper = packerOf(layout.write);
  }

  /** Only a file needs them. */
  get names(): Delivery['names'] {
    return namesOf(this.route, this.layout, this.facts, this.first.message);
  }

  get acceptedMs(): number | undefined {
    const stamp = parseId(bulkOfBlob(this.first.blob))?.stamp;
    return stamp === undefined ? undefined : stampTimeMs(stamp);
  }
}

function firstRowOf({ ranges }: BatchHead): Pick<Row, 'blob' | 'row'> {
  const [blob, row] = ranges[0] as Range;
  return { blob, row };
}

/** Turns a destination's sealed batches into deliveries. */
export class BatchLoader {
  private readonly blobReader: BlobReader;
  private readonly namesOrigin: boolean;
  private readonly layoutsWithKeys = new WeakMap<Layout, Layout>();
  private runItems = LOAD_ITEMS;

  constructor(
    private readonly store: RouteStore,
    private readonly destination: Destination,
    private readonly numbering: ControlNumbering,
  ) {
    const { target } = destination;
    this.blobReader = store.payloads.withRecent();
    this.namesOrigin = /\{(source|path|filename)\}/.test(targetTraits(target).fileName ?? '');
  }

  async load(claimed: Claimed): Promise<LoadedBatch> {
    const loaded = await this.read(claimed);
    if (acknowledgeWithinOf(loaded.layout.write)) await announce(this.store, this.blobReader, claimed, loaded);
    return loaded;
  }

  private async read(claimed: Claimed): Promise<LoadedBatch> {
    const { head, stored, cancelled } = claimed;
    const layout = await this.layoutOf(head);
    if (cancelled || stored.skip) return { layout, deliveries: [] };
    if (head.envelope !== undefined) stored.control ??= await this.takeControlNumbers(claimed, layout);
    if (head.each) return this.loadRun(claimed, layout, this.runItems);

    const facts = factsOf(head, stored.seq, stored.control);
    const [output, first] = await Promise.all([
      outputOf(this.blobReader, writerOf(layout), head, facts),
      this.firstOf(claimed),
    ]);
    return { layout, deliveries: [await this.delivery(claimed, layout, facts, output, first)] };
  }

  /** For batches of one group that take a call each. A delivery is made only when it is asked for, so that few objects live for long. */
  async loadTogether(heads: BatchHead[]): Promise<MemberLoader> {
    const { origins } = this.store;
    const layout = await this.layoutOf(heads[0] as BatchHead);
    const [outputAt, found] = await Promise.all([
      readSmallBatches(this.blobReader, writerOf(layout), heads),
      this.namesOrigin ? origins.of(heads.map(firstRowOf)) : [],
    ]);
    return (at, claimed) => {
      const { head, stored } = claimed;
      const facts = factsOf(head, stored.seq, undefined);
      const first = { blob: firstRowOf(head).blob, message: found[at]?.message };
      const delivery = andThen(outputAt(at, facts), (output) => this.delivery(claimed, layout, facts, output, first));
      return andThen(delivery, (one) => ({ layout, deliveries: [one] }));
    };
  }

  /** A run of a group is loaded whole, since one that is not finished in one attempt has to leave. */
  async loadShortRun(claimed: Claimed): Promise<LoadedBatch> {
    return this.loadRun(claimed, await this.layoutOf(claimed.head), Infinity);
  }

  /** Unsent items are loaded again, so the size of a load adapts to how many an attempt sends. */
  noteRun(loaded: number, sent: number): void {
    this.runItems = sent < loaded ? sent : Math.min(LOAD_ITEMS, this.runItems * 2);
  }

  /** The store keeps no keys. A batch from before the destination had `pgp` does not go out unencrypted either. */
  private layoutOf(head: BatchHead): Promise<Layout> {
    const { pgp } = this.destination.write;
    const stored = this.store.layouts.get(head.layout);
    if (!pgp) return stored;
    return stored.then((layout) => {
      const withKeys = this.layoutsWithKeys.get(layout) ?? { ...layout, write: { ...layout.write, pgp } };
      this.layoutsWithKeys.set(layout, withKeys);
      return withKeys;
    });
  }

  private async takeControlNumbers({ head }: Claimed, layout: Layout): Promise<number | undefined> {
    const { routes, controlNumbers } = this.numbering;
    const wanted = controlSeriesOf(head, layout, this.store.route, routes);
    return wanted && controlNumbers.assign(this.store.routeKeys, { batch: head.id, ...wanted });
  }

  private async firstOf({ head }: Claimed): Promise<FirstItem> {
    const { origins } = this.store;
    const [blob, row] = (head.pages > 0 ? await this.blobReader.pages(head.id, 0, 1) : head.ranges)[0] as Range;
    return { blob, message: this.namesOrigin ? (await origins.of([{ blob, row }]))[0]?.message : undefined };
  }

  private async loadRun(claimed: Claimed, layout: Layout, most: number): Promise<LoadedBatch> {
    const { head, stored } = claimed;
    const { origins } = this.store;
    const writer = writerOf(layout);
    const rows = await this.nextRows(claimed, most);
    const large = (rows[0] as Row).bytes > LOAD_BYTES;
    const [contents, found] = await Promise.all([
      large ? [] : readEach(this.blobReader, rows),
      this.namesOrigin ? origins.of(rows) : [],
    ]);

    const deliveries: Delivery[] = [];
    for (const [at, { blob, row, offset, bytes, records }] of rows.entries()) {
      const facts = factsInRun(head, stored.seq, stored.control, stored.done + at, records);
      const content = contents[at];
      let output: Content | Promise<Content>;
      if (content) output = framedItem(writer, facts, content);
      else
        output = outputOf(
          this.blobReader,
          writer,
          { ...head, count: 1, bytes, pages: 0, ranges: [[blob, row, 1, offset, bytes]] },
          facts,
        );
      const delivery = this.delivery(claimed, layout, facts, output instanceof Promise ? await output : output, {
        blob,
        message: found[at]?.message,
      });
      deliveries.push(delivery instanceof Promise ? await delivery : delivery);
    }
    return { layout, deliveries, rows };
  }

  private async nextRows({ head, stored }: Claimed, wanted: number): Promise<NonNullable<LoadedBatch['rows']>> {
    const [range] = head.ranges;
    if (head.count === 1 && range) {
      const [blob, row, , offset, bytes] = range;
      return [{ blob, row, offset, bytes, records: head.records }];
    }
    // Under a rate limit, a claim allows one call.
    const most = this.destination.rate ? 1 : wanted;
    const rows = await readTable(this.blobReader, await allRanges(this.blobReader, head), stored.done, most);
    let bytes = 0;
    return rows.filter((row, at) => (bytes += row.bytes) <= LOAD_BYTES || at === 0);
  }

  private delivery(
    { head, stored }: Claimed,
    layout: Layout,
    facts: BatchFacts,
    { body, sizeBytes }: Content,
    first: FirstItem,
  ): Delivery | Promise<Delivery> {
    const delivery = new BatchDelivery(
      this.store.route.name,
      layout,
      facts,
      first,
      stored.attempts,
      head.params,
      body,
      sizeBytes,
    );
    if (!delivery.wrapper) return delivery;
    const { fileName, nameOptions } = targetTraits(this.destination.target);
    const label = labelOf(layout, facts, fileName && fillName(fileName, delivery.names, nameOptions));
    return this.wrapped(delivery, delivery.wrapper, label, first);
  }

  private async wrapped(delivery: Delivery, wrapper: Packer, label: Label, { blob }: FirstItem): Promise<Delivery> {
    const { body } = delivery;
    const wrap = () => wrapper.wrap(typeof body === 'function' ? body() : [body], label);
    let content: Pick<Delivery, 'body' | 'sizeBytes'> = { body: wrap, sizeBytes: undefined };
    if (!wrapper.isRepeatable) {
      const kept = new KeptOutput(this.store, { delivery: delivery.id, owner: blob }, wrap);
      const overlaps = typeof body === 'function' && targetTraits(this.destination.target).stagesFiles;
      content = await (overlaps ? kept.whileSending() : kept.beforeSending());
      // A key that cannot be used has to fail the load, which does not count toward `retry.attempts`.
      if (content.sizeBytes === undefined) await whole(wrapper.wrap([], label));
    } else if (typeof body !== 'function') {
      const packed = await whole(wrap());
      content = { body: packed, sizeBytes: packed.length };
    }
    return Object.assign(delivery, content);
  }
}
