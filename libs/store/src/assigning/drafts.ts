import { slotOf, type BatchHead } from '#batching';
import { shortHash } from '#core';

// The shapes in which scripts take new batches.

/** See `addBatch` in `include/batches.lua`. */
export interface BatchDraft {
  id: string;
  destination: string;
  head: string;
  count: number;
  bytes: number;
  chain?: string;
  each?: true;
  held?: boolean;
  event?: string;
  /** The request of a run on a reply destination, which can be cancelled until it is claimed. */
  request?: string;
  /** Given for part of a run, which keeps the numbers that the run has. */
  seq?: number;
  control?: number;
  /** The refused batch that it is a part of. */
  family?: string;
  attempts?: number;
  failures?: number;
  delayMs?: number;
  /** By blob, the row references to add for a batch that is made from another. */
  retains?: Record<string, number>;
}

/** One attempt at a batch. That at a run starts at item `first`, and has the outcome of and the answer to its last call. */
export interface AttemptEvent {
  /** `answered` is a response whose results could not be read. */
  event: 'delivered' | 'refused' | 'failed' | 'answered';
  answer: string;
  tookMs: number;
  /** All that were sent. */
  items: number;
  first?: number;
  /** Those of them that the results of a response rejected. */
  rejected?: number;
  /** The file that it was delivered as, unless it is a run of several. */
  name?: string;
}

/** An event in a batch's history. */
export type BatchEvent = AttemptEvent | { event: 'held'; cause: string } | { event: 'cancelled' };

export function eventText(event: BatchEvent): string {
  return JSON.stringify(event);
}

export function batchDraft(head: BatchHead, ordered: boolean): BatchDraft {
  const { id, destination, count, bytes, each } = head;
  return {
    id,
    destination,
    head: JSON.stringify(head),
    count,
    bytes,
    each,
    chain: ordered ? slotOf(destination, head.key) : undefined,
    request: each && head.members?.[0]?.[0],
  };
}

/** The `index` set has a member for each bulk in which a value occurs: this, and then the bulk's intake and place. */
export function indexKey(name: string, value: string): string {
  return shortHash(`${name}\0${value}`, 12);
}
