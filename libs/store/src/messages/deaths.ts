// What `include/deaths.lua` takes and keeps.

import type { DeadLetter } from '#batching';
import { isAcknowledgementId, parseId } from '#core';
import type { RouteKeys } from '../scripting/route-keys';

export interface CountedLetter {
  intake?: string;
  place?: number;
  part: 'message' | 'first' | 'later';
  unindexed?: string;
}

export function countedLetter({ id, cause, details: { message, index } }: DeadLetter): CountedLetter {
  // Without an intake, it does not count among its message's items.
  if (isAcknowledgementId(id)) return { part: 'later' };
  const { stamp, place } = parseId(message.id) ?? {};
  const part = id === message.id ? 'message' : id === `${message.id}.1` ? 'first' : 'later';
  return { intake: stamp, place, part, unindexed: index?.length === 0 ? cause : undefined };
}

/** The dead letters of an intake's messages. */
export class IntakeDeaths {
  constructor(private readonly fields: Record<string, string>) {}

  static async read(routeKeys: RouteKeys, intake: string): Promise<IntakeDeaths> {
    return new IntakeDeaths(await routeKeys.command('hgetall', `deaths:${intake}`));
  }

  /** Discarded ones included. */
  letters(place: number): number {
    return Number(this.fields[`d${place}`] ?? 0);
  }

  discardedLetters(place: number): number {
    return Number(this.fields[`x${place}`] ?? 0);
  }

  isUnreadable(place: number): boolean {
    return `m${place}` in this.fields;
  }

  discardedRows(bulkOrdinal: number): number {
    return Number(this.fields[`k${bulkOrdinal}`] ?? 0);
  }

  get hasDiscardedRows(): boolean {
    return this.marked('k').length > 0;
  }

  /** The intakes in which some were retried, newest first. */
  get retries(): string[] {
    return this.marked('r').sort().reverse();
  }

  private marked(kind: string): string[] {
    return Object.keys(this.fields).flatMap((field) => (field.startsWith(kind) ? field.slice(1) : []));
  }
}
