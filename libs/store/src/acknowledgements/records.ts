import { shortHash, type AcknowledgementState } from '#core';
import type { Interchange } from '#formats';
import type { RouteKeys } from '../scripting/route-keys';
import type { Answers } from './outcome';

export type InterchangeFacts = Interchange & { count: number };

/** An interchange that a route has sent, or is sending, under `acknowledgeWithin`. */
export interface InterchangeRecord extends InterchangeFacts, Answers {
  /** That of its delivery. */
  id: string;
  route: string;
  destination: string;
  state: AcknowledgementState | 'sending';
  /** Grows with each answer. */
  version: number;
  /** When the attempt that sent it began. */
  atMs: number;
  /** Once its delivery is recorded: the batch that has its rows, and its place there if that is a run. */
  batch?: string;
  place?: number;
  sentMs?: number;
  dueMs?: number;
  overdueMs?: number;
  /** `places` lists as JSON the documents that `batch` has, unless it has all. */
  resolved?: { action: 'resent' | 'dismissed'; atMs: number; actor?: string; batch?: string; places?: string };
}

/** What partners and users wrote stays JSON within a string. */
export function parseRecord(route: string, id: string, text: string): InterchangeRecord {
  const { facts, answers = '{"answers":[]}', ...rest } = JSON.parse(text) as { facts: string; answers?: string };
  const parts = [facts, answers].map((part) => JSON.parse(part) as object);
  return Object.assign({ id, route }, rest, ...parts) as InterchangeRecord;
}

/** Those that the route has, in order. */
export async function readInterchanges(routeKeys: RouteKeys, ids: string[]): Promise<InterchangeRecord[]> {
  const texts = ids.length > 0 ? await routeKeys.command<(string | null)[]>('hmget', 'interchanges', ids) : [];
  return texts.flatMap((text, at) => (text ? parseRecord(routeKeys.route, ids[at] as string, text) : []));
}

/** Stands for a partner in the route's lists. */
export function partnerKey(receiver: string): string {
  return shortHash(receiver.trim(), 12);
}
