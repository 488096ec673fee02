import {
  bulkOfBlob,
  decodeTrace,
  expandSpans,
  indexOfItem,
  ordinalOfAcknowledgement,
  shownIndex,
  type BulkTrace,
  type DeadDetails,
  type Original,
  type Row,
} from '#batching';
import { acknowledgementId, itemId, parseId, type MessageFacts } from '#core';
import { factsOfMember } from '#formats';
import { Cache } from '../cache';
import type { RouteKeys } from '../scripting/route-keys';
import { describeMessage, readIntake, type IntakeView, type Retry } from './intakes';

export interface Origin {
  id: string;
  message: MessageFacts;
  /** For an item that came of a correction. */
  original?: Original;
  /** From `Origins`, if it has any. */
  index?: DeadDetails['index'];
}

/** An assigned bulk, with what turns an ordinal into an item. */
export interface TracedBulk extends ReturnType<typeof expandSpans> {
  trace: BulkTrace;
  view: IntakeView;
}

async function readTracedBulk(routeKeys: RouteKeys, bulk: string): Promise<TracedBulk | undefined> {
  const [stored, view] = await Promise.all([
    routeKeys.command<Buffer | null>('get', `trace:${bulk}`, [], { binary: true }),
    readIntake(routeKeys, parseId(bulk)?.stamp ?? ''),
  ]);
  if (!stored || !view) return undefined;
  const trace = decodeTrace(stored);
  return { trace, view, ...expandSpans(trace.spans) };
}

export function originOf(
  route: string,
  { view, messages, ns }: Omit<TracedBulk, 'trace'>,
  { acknowledgements }: Pick<BulkTrace, 'acknowledgements'>,
  ordinal: number,
): Origin {
  const acknowledgement = acknowledgements?.[ordinalOfAcknowledgement(ordinal)];
  if (acknowledgement) {
    const { origin, facts } = describeMessage(route, view, acknowledgement[0]);
    return { id: acknowledgementId(origin, acknowledgement[1]), message: facts };
  }
  const place = messages[ordinal] as number;
  const { origin, facts } = describeMessage(route, view, place);
  const retried = view.intake.kind === 'retry' ? (view.entries?.[place] as Retry) : undefined;
  return { id: itemId(origin, ns[ordinal] as number), message: facts, original: retried?.details.original };
}

/** Finds the items behind rows. A bulk's trace is kept for as long as any of its rows is undelivered. */
export class Origins {
  private readonly bulks: Cache<TracedBulk | undefined>;

  constructor(private readonly routeKeys: RouteKeys) {
    this.bulks = new Cache(8, (bulk) => readTracedBulk(routeKeys, bulk));
  }

  async of(rows: readonly Pick<Row, 'blob' | 'row'>[]): Promise<Origin[]> {
    const blobs = [...new Set(rows.map(({ blob }) => blob))];
    const bulks = new Map(
      await Promise.all(blobs.map(async (blob) => [blob, await this.bulks.get(bulkOfBlob(blob))] as const)),
    );
    return rows.map(({ blob, row }) => {
      const bulk = bulks.get(blob);
      if (!bulk) throw new Error(`the trace of ${bulkOfBlob(blob)} is no longer kept`);
      const ordinal = bulk.trace.ordinals[row] as number;
      const index = shownIndex(indexOfItem(bulk.trace.index, ordinal));
      const origin = originOf(this.routeKeys.route, bulk, bulk.trace, ordinal);
      const message = factsOfMember(origin.message, bulk.trace.members?.[ordinal]);
      return { ...origin, message, index: index.length > 0 ? index : undefined };
    });
  }
}
