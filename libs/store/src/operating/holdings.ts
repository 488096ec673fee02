import { formatSize } from '#core';
import type { Limits } from '../payloads/limits';

/** The bytes of the store's memory that a route holds, by kind. See `payloads/include/share.lua`. */
export type Holdings = Record<keyof typeof KINDS, number>;

/** Each kind's name, and what frees it. Those without a remedy go as the route works. */
const KINDS = {
  payloads: ['payloads'],
  messages: ['messages that are not split yet'],
  bulks: ['bulks that are not assigned yet'],
  batches: ['the records of its batches', 'Let them be delivered, flush the open ones, or use fewer keys'],
  deadLetters: ['dead letters', 'Retry or discard them'],
  idempotencyKeys: ['Idempotency-Keys', 'Each goes after a day. Wait for that'],
  dedupeKeys: ['dedupe keys', 'Shorten dedupe.for'],
  replies: ['the replies that are kept for a day', 'Wait until they go'],
  files: ['the list of the files that it has taken and kept', 'Clear those out of the mailbox'],
  interchanges: ['interchanges that are not acknowledged', 'Have them answered, or dismiss the overdue ones'],
} satisfies Record<string, [name: string, remedy?: string]>;

/** A route that holds less than this part of the store is not why that is full. */
const SMALL_PART = 0.05;

/** Why the route takes in no more, unless that passes as it works. */
export function shareProblem(holdings: Holdings, { memoryBytes, usedBytes, spills }: Limits): string | undefined {
  const total = Object.values(holdings).reduce((sum, bytes) => sum + bytes, 0);
  if (total < memoryBytes - usedBytes || total < SMALL_PART * memoryBytes) return undefined;
  const kind = (Object.keys(KINDS) as (keyof Holdings)[]).reduce((a, b) => (holdings[b] > holdings[a] ? b : a));
  const text = `${formatSize(holdings[kind])} for ${KINDS[kind][0]}`;
  const isStuck = kind === 'payloads' && !spills && usedBytes >= memoryBytes;
  const remedy = isStuck ? 'Set store.spill' : KINDS[kind][1];
  return remedy && `the route has used its share of the store, with ${text}. ${remedy}, or raise store.memory`;
}
