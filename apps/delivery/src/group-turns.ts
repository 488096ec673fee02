import { rowsByBlob, type BatchHead } from '#batching';
import {
  batchDraft,
  chainOf,
  recordOfMember,
  type BatchEvent,
  type Claimed,
  type Grant,
  type GroupHead,
  type GroupSettlement,
  type Member,
  type MemberOutcome,
  type Settlement,
  type StoredGroup,
} from '#store';
import type { Courier, Errand } from './courier';
import type { Load } from './load';

/** What has happened since the store was last told. */
interface News {
  delivered: [member: number, Settlement][];
  /** Those that get a record of their own, with a settlement if they were tried. */
  leaving: [member: number, Settlement?][];
  sentMs?: number;
}

function isPlainDelivery({ step, state, letters, events }: Settlement): boolean {
  return step === 'finish' && state === 'delivered' && !letters && events?.length === 1;
}

/** Sends the batches of a group one after the other, for as long as one worker keeps it. */
export class GroupTurns {
  private group: StoredGroup;
  private readonly fates: string[];
  private readonly ordered: boolean;
  /** Of each member. */
  private readonly chains: (string | undefined)[];
  /** The chains in which the group still has a place. */
  private readonly joined = new Set<string>();
  private readonly loads = new Map<number, [Claimed, Promise<Load>]>();
  private news: News = { delivered: [], leaving: [] };
  private sending?: number;

  constructor(
    private readonly members: Member[],
    group: StoredGroup,
    private readonly courier: Courier,
  ) {
    const head = JSON.parse(group.head) as GroupHead;
    this.group = group;
    this.fates = [...group.fates];
    this.ordered = head.ordered;
    this.chains = members.map(([member]) => chainOf(member, head));
    for (const chain of this.chainsOfWaiting()) this.joined.add(chain);
  }

  get isEmpty(): boolean {
    return !this.fates.includes('.');
  }

  /**
   * Sends batches until `mayGoOn` is false, or one is not simply delivered. That one leaves the group. `ahead` is how many
   * are read from the store at a time. Gives the number that it has tried.
   */
  async send(grant: Grant, errand: Errand, ahead: number, mayGoOn: () => boolean): Promise<number> {
    this.group = grant.stored as StoredGroup;
    const next = this.sendable();
    if (grant.single) this.loads.clear();
    let tried = 0;
    for (const [step, at] of next.entries()) {
      if (this.fates[at] !== '.') continue;
      if (!this.loads.has(at))
        for (const one of next.slice(step, step + (grant.single ? 1 : ahead))) this.load(one, grant);
      const [claimed, load] = this.loads.get(at) as [Claimed, Promise<Load>];
      this.loads.delete(at);
      this.sending = at;
      tried++;
      const settlement = await this.courier.deliver(claimed, load, errand);
      const isPlain = isPlainDelivery(settlement);
      this.fates[at] = isPlain ? 'd' : 'l';
      this.news[isPlain ? 'delivered' : 'leaving'].push([at, settlement]);
      this.news.sentMs = settlement.sentMs;
      if (!isPlain || grant.single || !mayGoOn()) break;
    }
    return tried;
  }

  /** Lets go of the batches that need not wait for the one that is being sent, so that other workers can have them. */
  releaseOthers(): void {
    const own = this.chains[this.sending as number];
    for (const at of this.sendable()) {
      if (at === this.sending || (this.ordered && this.chains[at] === own)) continue;
      this.fates[at] = 'l';
      this.loads.delete(at);
      this.news.leaving.push([at]);
    }
  }

  get hasNews(): boolean {
    return this.news.delivered.length + this.news.leaving.length > 0;
  }

  /** What the store has not been told yet. */
  takeSettlement(): GroupSettlement {
    const { delivered, leaving, sentMs } = this.news;
    this.news = { delivered: [], leaving: [] };
    const remaining = new Set(this.chainsOfWaiting());
    const finishedChains = [...this.joined].filter((chain) => !remaining.has(chain));
    for (const chain of finishedChains) this.joined.delete(chain);
    return {
      fates: this.fates.join(''),
      delivered: delivered.length > 0 ? this.sumOf(delivered) : undefined,
      leaving: leaving.map(([at, settlement]) => {
        const { seq, attempts } = recordOfMember(this.group, this.members[at] as Member);
        const isUntouched = !settlement && attempts === 1;
        return { ...batchDraft(this.headOf(at), this.ordered), seq, attempts: isUntouched ? 0 : attempts };
      }),
      settlements: leaving.flatMap(([, settlement]) => settlement ?? []),
      finishedChains,
      sentMs,
    };
  }

  private sumOf(delivered: News['delivered']): GroupSettlement['delivered'] {
    const heads = delivered.map(([at]) => this.headOf(at));
    return {
      items: heads.reduce((sum, { count }) => sum + count, 0),
      bytes: heads.reduce((sum, { bytes }) => sum + bytes, 0),
      releases: rowsByBlob(heads.flatMap(({ ranges }) => ranges)),
      parcels: delivered.flatMap(([, { parcels = [] }]) => parcels),
      outcomes: delivered.map(([at, { events = [] }]): MemberOutcome => {
        const { answer, tookMs } = JSON.parse(events[0] as string) as BatchEvent & { event: 'delivered' };
        return [at, answer, tookMs];
      }),
    };
  }

  private load(at: number, { askedMs }: Grant): void {
    if (this.loads.has(at) || this.fates[at] !== '.') return;
    const claimed = { head: this.headOf(at), stored: recordOfMember(this.group, this.members[at] as Member), askedMs };
    this.loads.set(at, [claimed, this.courier.load(claimed)]);
  }

  private headOf(at: number): BatchHead {
    return (this.members[at] as Member)[0];
  }

  private waiting(): number[] {
    return this.fates.flatMap((fate, at) => (fate === '.' ? at : []));
  }

  /** Not those of a key in which an earlier batch or group goes first. */
  private sendable(): number[] {
    const { blocked } = this.group;
    return this.waiting().filter((at) => !blocked?.[this.chains[at] as string]);
  }

  private chainsOfWaiting(): string[] {
    return this.waiting().flatMap((at) => this.chains[at] ?? []);
  }
}
