import type { Destination, Route } from '#config';
import { targetTraits } from '#connectors';
import { shortHash } from '#core';
import { createWriter, withoutKeys, type Writer, type WriterContext, type WriteSettings } from '#formats';
import { writerContext } from '#mapping';

export interface BatchRules {
  count?: number;
  bytes?: number;
  windowMs?: number;
  idleMs?: number;
  schedule?: string;
  timezone?: string;
  message?: boolean;
  /** It has `until` or `expect`, so a batch that any other rule closes is incomplete. */
  whole: boolean;
}

/**
 * The settings under which a destination's items were rendered. They travel with the bulk and stay with the batch, so a
 * change of configuration never mixes two kinds of item in one batch, or changes a batch that is sealed.
 */
export interface Layout {
  id: string;
  destination: string;
  write: WriteSettings;
  context: WriterContext;
  /** Absent where each item is delivered by itself. */
  batch?: BatchRules;
  ordered: boolean;
  /** Callers wait for this destination's answers. */
  reply: boolean;
  /** Into how many runs a bulk of unbatched, unordered items is cut, so that they can be sent side by side. */
  lanes: number;
  /** Set where the sender sends a run's items concurrently, at a fixed cost per run: large bulks then use full runs. */
  overlaps?: true;
  /** Set where an item can still die after batching: rows then keep what a dead letter needs, in this form. */
  source?: 'record' | 'item' | 'message';
}

export function layoutOf(route: Route, destination: Destination): Layout {
  const { batch, target, retry, order } = destination;
  const whole = batch?.until !== undefined || batch?.expect !== undefined;
  const { canRefuse, overlapsItems } = targetTraits(target);
  const canDie = canRefuse || retry.attempts !== undefined || whole;
  const passedOn = route.read.format === 'raw' && destination.map === undefined;
  const form = passedOn ? 'message' : route.split || route.group || route.read.types ? 'item' : 'record';
  const settings: Omit<Layout, 'id'> = {
    destination: destination.name,
    write: withoutKeys(destination.write),
    context: writerContext(route.name, destination),
    batch: batch && {
      count: batch.count,
      bytes: batch.bytes,
      windowMs: batch.window,
      idleMs: batch.idle,
      schedule: batch.schedule,
      timezone: batch.timezone,
      message: batch.message,
      whole,
    },
    ordered: order === 'key',
    reply: route.reply?.destination === destination.name,
    lanes: batch || order === 'key' ? 1 : destination.concurrency,
    overlaps: !batch && order === 'none' && overlapsItems ? (true as const) : undefined,
    source: canDie && !destination.acknowledges ? form : undefined,
  };
  // A set that is closed early would be held as incomplete, so it stays open for another `map`.
  const mapping = batch && !whole ? JSON.stringify(destination.moduleDigest ?? destination.map) : undefined;
  return { id: shortHash(JSON.stringify(settings) + (mapping ?? ''), 12), ...settings };
}

/** The same for two layouts whose items are rendered alike. */
export function settingsHash({ write, context }: Layout): string {
  return shortHash(JSON.stringify([write, context.batched, context.totals]), 12);
}

const writers = new Map<string, Writer>();

export function writerOf({ id, write, context }: Layout): Writer {
  let writer = writers.get(id);
  if (!writer) writers.set(id, (writer = createWriter(write, context)));
  return writer;
}
