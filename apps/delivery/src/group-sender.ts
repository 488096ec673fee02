import type { Eventually } from '#core';
import {
  batchDraft,
  chainOf,
  Members,
  type Claimed,
  type Grant,
  type GroupHead,
  type GroupSettlement,
  type Settlement,
  type StoredGroup,
} from '#store';
import type { LoadedBatch, MemberLoader } from './batch-loader';
import type { BatchSender, SimpleDelivery } from './batch-sender';
import type { Attempt } from './receiver-client';

type Delivered = NonNullable<GroupSettlement['delivered']>;

/** What has happened since the store was last told. */
interface UnsavedProgress {
  /** The places of those that were delivered, and in `ends` how. */
  delivered: number[];
  ends: SimpleDelivery[];
  /** Those that get a record of their own, with a settlement if they were tried. */
  leaving: [member: number, Settlement?][];
  sentMs?: number;
}

/** Sends the batches of a group one after the other, for as long as one worker keeps it. */
export class GroupSender {
  private readonly members: Members;
  private readonly head: GroupHead;
  private readonly fates: string[];
  private loaded?: { places: number[]; loadOf: MemberLoader };
  private unsaved: UnsavedProgress = { delivered: [], ends: [], leaving: [] };
  private sending?: number;

  constructor(
    members: string,
    private group: StoredGroup,
    private readonly batchSender: BatchSender,
  ) {
    this.members = new Members(members, group);
    this.head = JSON.parse(group.head) as GroupHead;
    this.fates = group.fates.split('');
  }

  get isEmpty(): boolean {
    return !this.fates.includes('.');
  }

  /** Sends batches until `mayGoOn` is false, or one is not simply delivered and leaves the group. Gives the number tried. */
  async send(grant: Grant, attempt: Attempt, mayGoOn: (calls: number) => boolean): Promise<number> {
    this.group = grant.stored as StoredGroup;
    const sendable = this.sendable();
    // An operator has asked for this one, which is the first of its key.
    const asked = sendable.indexOf(this.group.claim?.member ?? -1);
    if (asked > 0) sendable.unshift(...sendable.splice(asked, 1));
    const next = sendable.slice(0, grant.single ? 1 : undefined);
    let tried = 0;
    for (const at of next) {
      if (this.fates[at] !== '.') continue;
      this.sending = at;
      tried++;
      const claimed = this.claimOf(at, grant);
      const end = await this.batchSender.deliverMember(claimed, () => this.load(claimed, at, next), attempt);
      this.unsaved.sentMs = end.sentMs;
      if ('step' in end) {
        this.leave(at, end);
        break;
      }
      this.fates[at] = 'd';
      this.unsaved.delivered.push(at);
      this.unsaved.ends.push(end);
      if (!mayGoOn(claimed.head.each ? claimed.head.count : 1)) break;
    }
    return tried;
  }

  /** Releases the batches that need not wait for the one being sent, so that other workers can take them. */
  releaseOthers(): void {
    const { keys } = this.members;
    for (const at of this.sendable()) {
      if (at !== this.sending && !(this.head.ordered && keys[at] === keys[this.sending as number])) this.leave(at);
    }
  }

  get hasUnsaved(): boolean {
    return this.unsaved.delivered.length > 0 || this.unsaved.leaving.length > 0;
  }

  /** What the store has not been told yet. */
  takeSettlement(): GroupSettlement {
    const { members, group, head } = this;
    const { delivered, ends, leaving, sentMs } = this.unsaved;
    this.unsaved = { delivered: [], ends: [], leaving: [] };
    return {
      fates: this.fates.join(''),
      delivered: delivered.length > 0 ? this.sumOf(delivered, ends) : undefined,
      leaving: leaving.map(([at, settlement]) => {
        const { seq, attempts } = members.recordOf(at, group);
        const isUntouched = !settlement && attempts === 1;
        return { ...batchDraft(members.headOf(at), head.ordered), seq, attempts: isUntouched ? 0 : attempts };
      }),
      settlements: leaving.flatMap(([, settlement]) => settlement ?? []),
      finishedChains: head.ordered ? this.chainsFinishedBy([...delivered, ...leaving.map(([at]) => at)]) : [],
      sentMs,
    };
  }

  private leave(at: number, settlement?: Settlement): void {
    this.fates[at] = 'l';
    this.unsaved.leaving.push([at, settlement]);
  }

  private sumOf(places: number[], ends: SimpleDelivery[]): Delivered {
    const sum: Delivered = { items: 0, bytes: 0, releases: {}, deliveries: [], fileNames: [], outcomes: [] };
    ends.forEach(({ answer, tookMs, deliveries, fileNames }, step) => {
      const at = places[step] as number;
      const { count, bytes, ranges } = this.members.headOf(at);
      sum.items += count;
      sum.bytes += bytes;
      for (const [blob, , rows] of ranges) sum.releases[blob] = (sum.releases[blob] ?? 0) + rows;
      if (deliveries) sum.deliveries.push(...deliveries);
      if (fileNames) sum.fileNames.push(...fileNames);
      sum.outcomes.push(fileNames ? [at, answer, tookMs, ...fileNames] : [at, answer, tookMs]);
    });
    return sum;
  }

  /** Loads the batch, and prefetches those after it in `next`. */
  private load(claimed: Claimed, at: number, next: number[]): Eventually<LoadedBatch> {
    if (this.members.isRun(at)) return this.batchSender.loader.loadShortRun(claimed);
    const place = this.loaded?.places.indexOf(at) ?? -1;
    if (this.loaded && place >= 0) return this.loaded.loadOf(place, claimed);
    const places = next.slice(next.indexOf(at)).filter((one) => !this.members.isRun(one));
    return this.batchSender.loader.loadTogether(places.map((one) => this.members.headOf(one))).then((loadOf) => {
      this.loaded = { places, loadOf };
      return loadOf(0, claimed);
    });
  }

  private claimOf(at: number, { askedMs }: Grant): Claimed {
    return { head: this.members.headOf(at), stored: this.members.recordOf(at, this.group), askedMs };
  }

  /** The waiting batches, except those whose key has an earlier batch or group to send first. */
  private sendable(): number[] {
    const { group, members } = this;
    const waiting = [...this.fates.keys()].filter((at) => this.fates[at] === '.');
    return group.blocked
      ? waiting.filter((at) => !group.blocked?.[chainOf(group, members.keys[at] as string)])
      : waiting;
  }

  /** The chains of the batches at `places` in which no other batch of the group waits. */
  private chainsFinishedBy(places: number[]): string[] {
    const { keys } = this.members;
    const finished = new Set(places.map((at) => keys[at] as string));
    keys.forEach((key, at) => this.fates[at] === '.' && finished.delete(key));
    return [...finished].map((key) => chainOf(this.group, key));
  }
}
