import { parseId, type ParsedId } from '#core';
import { seriesBetween, withoutZeros, type Answer, type Interchange } from '#formats';
import type { Connection } from '../connection/connection';
import { RouteKeys } from '../scripting/route-keys';
import { listOf } from '../scripting/script';
import { withAnswer, type Answers } from './outcome';
import { parseRecord, partnerKey, readInterchanges, type InterchangeFacts, type InterchangeRecord } from './records';
import * as scripts from './scripts';

/** Bounds the time for which one call holds the store. */
const STEP = 100;

type Parties = Pick<Interchange, 'sender' | 'receiver'>;

/** An answer, with the interchange that it is for and the message that it came in. */
export interface Match {
  id: string;
  answer: Answer;
  message: string;
}

/** A delivery that is about to be made. */
export interface Announced {
  id: string;
  destination: string;
  facts: InterchangeFacts;
  blobs: string[];
}

function partiesKey(standard: string, { sender, receiver }: Parties): string {
  return JSON.stringify([standard, sender.trim(), receiver.trim()]);
}

/** An entry's value is an id, and after a space the key of the group's parties if it has its own. */
function idOf(value: string): string {
  return value.split(' ', 1)[0] as string;
}

function routeOfId(id: string): string {
  return (parseId(id) as ParsedId).route;
}

export function byRoute<Entry>(entries: Entry[], id: (entry: Entry) => string): Map<string, Entry[]> {
  const found = new Map<string, Entry[]>();
  for (const entry of entries) {
    const route = routeOfId(id(entry));
    if (!found.get(route)?.push(entry)) found.set(route, [entry]);
  }
  return found;
}

/**
 * The interchanges that await an answer. Each has a record among the keys of the route that sent it, and an entry in one
 * index by control number for all routes. The record is written first and removed last, and each step may be repeated.
 */
export class Interchanges {
  private readonly index: RouteKeys;

  constructor(
    private readonly connection: Connection,
    private readonly prefix: string,
  ) {
    this.index = this.keysOf('_acknowledgements');
  }

  /** Once this resolves, an answer finds them. They are awaited from the settlement that lists them as `sent`. */
  async announce(routeKeys: RouteKeys, announced: Announced[]): Promise<void> {
    const interchanges = announced.map(({ facts, ...rest }) => ({
      ...rest,
      partner: partnerKey(facts.receiver),
      facts: JSON.stringify(facts),
    }));
    await routeKeys.run(scripts.announce, { interchanges }, { durable: true });
    const entries = announced.map(({ id, facts: { standard, control, groupParties, ...parties } }) => ({
      control,
      parties: partiesKey(standard, parties),
      value: groupParties ? `${id} ${partiesKey(standard, groupParties)}` : id,
    }));
    await this.index.run(scripts.enter, { entries }, { durable: true });
  }

  /** The id of the interchange that an answer is for. One from a partner's test system is for no production one. */
  async find(answer: Answer): Promise<string | undefined> {
    const { standard, control, group } = answer;
    const value = await this.index.command<string | null>('hget', `control:${control}`, [partiesKey(standard, answer)]);
    const id = value ? idOf(value) : await this.findByGroup(answer);
    const [record] = id ? await readInterchanges(this.keysOf(routeOfId(id)), [id]) : [];
    return record && (!group || record.group === group) && (record.test || !answer.test) ? record.id : undefined;
  }

  /** The ids of those that have this control number, on any route. */
  async numbered(control: string, signal?: AbortSignal): Promise<string[]> {
    return (await this.index.command<string[]>('hvals', `control:${withoutZeros(control)}`, [], { signal })).map(idOf);
  }

  /** Durable once it resolves. An answer that was applied before changes nothing. */
  async apply(matches: Match[]): Promise<void> {
    for (const [route, own] of byRoute(matches, ({ id }) => id)) {
      for (let at = 0; at < own.length; at += STEP) await this.applyStep(this.keysOf(route), own.slice(at, at + STEP));
    }
  }

  async forget(routeKeys: RouteKeys, ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    await this.takeOut(await readInterchanges(routeKeys, ids));
    await routeKeys.run(scripts.forget, { ids });
  }

  /** For a route whose keys are about to be deleted. */
  async takeOutAll(routeKeys: RouteKeys): Promise<void> {
    for await (const page of routeKeys.scan('hscan', 'interchanges'))
      await this.takeOut(page.map(([id, text]) => parseRecord(routeKeys.route, id, text)));
  }

  private keysOf(route: string): RouteKeys {
    return new RouteKeys(this.connection, this.prefix, route);
  }

  private async takeOut(records: InterchangeRecord[]): Promise<void> {
    const entries = records.map((one) => ({ control: one.control, parties: partiesKey(one.standard, one) }));
    await this.index.run(scripts.enter, { entries }, { durable: true });
  }

  /** For a partner who answers under other ids than those that it was sent to, as through a network. */
  private async findByGroup(answer: Answer): Promise<string | undefined> {
    const { standard, control, sender, receiver, groupParties } = answer;
    if (!groupParties) return undefined;
    const wanted = partiesKey(standard, groupParties);
    const found = new Set<string>();
    for await (const page of this.index.scan('hscan', `control:${control}`)) {
      for (const [parties, value] of page)
        if (value.includes(' ') ? value.endsWith(` ${wanted}`) : parties === wanted) found.add(idOf(value));
    }
    if (found.size !== 1) return undefined;
    // Partners may share the ids of their groups. One that has control numbers of its own answers only those.
    const series = seriesBetween(sender, receiver);
    const isOther = await this.keysOf('_control-numbers').command<number>('hexists', 'last', [series]);
    return isOther ? undefined : [...found][0];
  }

  private async applyStep(routeKeys: RouteKeys, matches: Match[]): Promise<void> {
    const records = await readInterchanges(routeKeys, [...new Set(matches.map(({ id }) => id))]);
    const changes = records.flatMap((record) => {
      const { id, version, count } = record;
      const after = matches
        .filter((match) => match.id === id)
        .reduce<Answers>((known, { answer, message }) => withAnswer(known, count, answer, message, Date.now()), record);
      if (after === record) return [];
      const state = after.outcome === record.outcome ? undefined : after.outcome?.state;
      return { id, version, state, answers: JSON.stringify(after) };
    });
    // Also without changes: what an earlier worker stored may not be on disk yet.
    const stale = listOf((await routeKeys.run(scripts.answer, { changes }, { durable: true })).stale);
    const again = matches.filter(({ id }) => stale.includes(id));
    if (again.length > 0) await this.applyStep(routeKeys, again);
  }
}
