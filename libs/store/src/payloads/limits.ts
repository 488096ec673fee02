import type { Destination, Route } from '#config';
import type { Rate } from '#core';

/** What stops a route's intake. */
export interface Limits {
  items: number;
  bytes: number;
  memoryBytes: number;
  /** By the route's shard, about. */
  usedBytes: number;
  spills: boolean;
  rate?: Rate;
}

/** What paces a destination. */
export interface Pace {
  destination: string;
  concurrency: number;
  rate?: Rate;
}

export function paceOf({ name, concurrency, rate }: Destination): Pace {
  return { destination: name, concurrency, rate };
}

export function replyDestination({ to, reply }: Route): Destination | undefined {
  return to.find(({ name }) => name === reply?.destination);
}
