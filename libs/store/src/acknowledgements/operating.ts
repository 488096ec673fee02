// What operators see of interchanges, and do with them.

import { randomUUID } from 'node:crypto';
import { ACKNOWLEDGEMENT_STATES, type AcknowledgementState } from '#core';
import { readBatches } from '../operating/batches';
import { replay } from '../operating/replay';
import { cursorParts, purged, Refusal, type Page, type Paging, type RouteAdmin } from '../operating/route-admin';
import { listOf } from '../scripting/script';
import { byRoute } from './interchanges';
import { partnerKey, readInterchanges, type InterchangeRecord } from './records';
import * as scripts from './scripts';

const DISMISSED_AT_ONCE = 200;
const DISMISSING_STEPS = 25;

export type SentInterchange = InterchangeRecord & { state: AcknowledgementState };

export interface InterchangeFilter {
  state?: AcknowledgementState;
  partner?: string;
  control?: string;
  /** Leaves out those that are accepted or resolved. */
  open?: boolean;
}

/** The names of the lists in `include/interchanges.lua`. */
function listsOf({ state, open }: InterchangeFilter): string[] {
  const states = state ? [state] : ACKNOWLEDGEMENT_STATES;
  return open ? states.filter((one) => one !== 'accepted') : states.flatMap((one) => [one, `${one}!`]);
}

function placeOf({ atMs, id }: InterchangeRecord): string {
  return `${String(atMs).padStart(13, '0')} ${id}`;
}

const idAt = (place: string) => place.slice(place.indexOf(' ') + 1);

async function readAll(admins: RouteAdmin[], ids: string[]): Promise<InterchangeRecord[]> {
  const own = byRoute(ids, (id) => id);
  const read = admins.map(({ route, routeKeys }) => readInterchanges(routeKeys, own.get(route.name) ?? []));
  return (await Promise.all(read)).flat();
}

async function listedPlaces(admin: RouteAdmin, filter: InterchangeFilter, before: string, most: number) {
  const partner = filter.partner === undefined ? '*' : partnerKey(filter.partner);
  const lists = listsOf(filter).map((list) => `${list} ${partner} `);
  return listOf((await admin.routeKeys.run(scripts.list, { lists, before, most })).places);
}

/** Of these routes, newest first. */
export async function listInterchanges(
  admins: RouteAdmin[],
  filter: InterchangeFilter,
  { next, limit }: Paging,
): Promise<Page<SentInterchange>> {
  const [time, id] = cursorParts(next, /^(\d{13})-(\S+)$/);
  const before = time ? `${time} ${id}` : '~';
  const [{ partner, control }, lists, first] = [filter, listsOf(filter), admins[0]];
  const isWanted = (record: InterchangeRecord): record is SentInterchange =>
    lists.includes(record.state + (record.resolved ? '!' : '')) &&
    (partner?.trim() ?? record.receiver) === record.receiver;
  const newest = (places: string[]) =>
    places
      .sort()
      .reverse()
      .slice(0, limit + 1);

  let records: InterchangeRecord[];
  let places: string[];
  if (first && control !== undefined) {
    records = (await readAll(admins, await first.store.interchanges.numbered(control, first.deadline()))).filter(
      isWanted,
    );
    places = newest(records.map(placeOf).filter((place) => place < before));
  } else {
    const listed = await Promise.all(admins.map((admin) => listedPlaces(admin, filter, before, limit + 1)));
    places = newest(listed.flat());
    records = await readAll(admins, places.map(idAt));
  }
  const byId = new Map(records.filter(isWanted).map((record) => [record.id, record]));
  return {
    entries: places.slice(0, limit).flatMap((place) => byId.get(idAt(place)) ?? []),
    next: places.length > limit ? places[limit - 1]?.replace(' ', '-') : undefined,
  };
}

/** Nothing for a delivery that awaits no answer. */
export async function findInterchange(admin: RouteAdmin, id: string): Promise<SentInterchange | undefined> {
  const [record] = await readInterchanges(admin.routeKeys, [id]);
  return record?.state === 'sending' ? undefined : (record as SentInterchange | undefined);
}

function requireTrouble({ id, state }: SentInterchange, action: string): void {
  if (state === 'awaited' || state === 'accepted')
    throw new Refusal('conflict', `Only a rejected or overdue interchange can be ${action}, and ${id} is ${state}.`);
}

/** Sends its rejected documents, or `all`, as a new batch, which gets a new control number and is awaited in turn. */
export async function resendInterchange(admin: RouteAdmin, sent: SentInterchange, all = false) {
  const { id, state, version, outcome, resolved, batch, place } = sent;
  requireTrouble(sent, 'sent again');
  if (resolved?.action === 'resent') throw new Refusal('conflict', `${id} has been sent again as ${resolved.batch}.`);
  if (batch === undefined) throw new Refusal('conflict', `The delivery of ${id} has not ended. See its trace.`);
  if (state === 'partial' && !outcome?.rejected && !all) {
    const remedy = 'Ask the partner, and send them from their source. With "all", every document is sent again';
    throw new Refusal('conflict', `The partner has not said which documents of ${id} it rejects. ${remedy}.`);
  }
  const [record] = await readBatches(admin, [batch]);
  if (!record) throw purged(id);
  const only = state === 'partial' && !all ? outcome?.rejected : undefined;
  return replay(admin, { record, place }, { id, version, only });
}

export async function dismissInterchange({ routeKeys }: RouteAdmin, sent: SentInterchange): Promise<{ count: number }> {
  requireTrouble(sent, 'dismissed');
  return routeKeys.run(scripts.dismiss, { token: randomUUID(), ids: [sent.id] }, { durable: true });
}

/** As many as one request has time for. */
export async function dismissInterchanges(
  admin: RouteAdmin,
  filter: InterchangeFilter,
): Promise<{ count: number; more?: true }> {
  let count = 0;
  for (let step = 0; step < DISMISSING_STEPS; step++) {
    const ids = (await listedPlaces(admin, { ...filter, open: true }, '~', DISMISSED_AT_ONCE)).map(idAt);
    count += (await admin.routeKeys.run(scripts.dismiss, { token: randomUUID(), ids }, { durable: true })).count;
    if (ids.length < DISMISSED_AT_ONCE) return { count };
  }
  return { count, more: true };
}
