import { callsOf, groupBatches, slotOf, type SealedBatch } from '#batching';
import type { StoredBatch } from '../delivering/delivering';
import { batchDraft, eventText, type BatchDraft } from './drafts';
import { encodeMembers } from './members';

/** What a group's record has in place of a batch's head. `key` is there if all its batches have the same. */
export interface GroupHead {
  layout: string;
  ordered: boolean;
  key?: string;
  keys: number;
}

/** `include/groups.lua` describes it. */
export interface StoredGroup extends StoredBatch {
  ids: string;
  /** A character for each batch: `.` waiting, `d` delivered, `l` left the group. */
  fates: string;
}

/** See `addGroup` in `include/groups.lua`. */
export interface GroupDraft extends Pick<BatchDraft, 'id' | 'destination' | 'head' | 'count' | 'bytes' | 'seq'> {
  ids: string;
  batches: number;
  stretches: string[];
  chains: string[];
  /** The place of its members among the call's attachments. */
  members: number;
}

/** How the batch at place `member` of a group was delivered. */
export type MemberOutcome = [member: number, answer: string, tookMs: number, ...fileNames: string[]];

export const isGroupId = (id: string): boolean => id.endsWith('g');

/** For a group that is `ordered`. */
export function chainOf({ destination }: StoredGroup, key: string): string {
  return slotOf(destination, key);
}

/** The first id of each sequence of consecutive ids. */
export function stretchesOf(ids: string[]): string[] {
  let [plan, number] = ['', NaN];
  return ids.filter((id) => {
    const cut = id.lastIndexOf('-') + 1;
    const own = Number(id.slice(cut));
    if (own === ++number && id.startsWith(plan)) return false;
    [plan, number] = [id.slice(0, cut), own];
    return true;
  });
}

function groupDraft(batches: SealedBatch[], seqs: Map<SealedBatch, number>, attach: (Buffer | string)[]): GroupDraft {
  const first = batches[0] as SealedBatch;
  const { id, destination, layout, key } = first.head;
  const seq = seqs.get(first) as number;
  const keys = [...new Set(batches.map(({ head }) => head.key))];
  const head: GroupHead = {
    layout,
    ordered: first.ordered,
    key: keys.length === 1 ? key : undefined,
    keys: keys.length,
  };
  const ids = batches.map((batch) => batch.head.id);
  const seqSteps = batches.map((batch) => (seqs.get(batch) as number) - seq);
  return {
    id: `${id}g`,
    destination,
    head: JSON.stringify(head),
    count: batches.reduce((sum, batch) => sum + batch.head.count, 0),
    bytes: batches.reduce((sum, batch) => sum + batch.head.bytes, 0),
    seq,
    ids: ids.join(' '),
    batches: ids.length,
    stretches: stretchesOf(ids),
    chains: first.ordered ? keys.map((one) => slotOf(destination, one)) : [],
    members: attach.push(
      encodeMembers(
        batches.map((batch) => batch.head),
        seqSteps,
      ),
    ),
  };
}

/** The `sealed` of `assign.lua`, and how many numbers for `{seq}` each destination takes. Adds to `attach`. */
export function draftsOfSealed(
  sealed: SealedBatch[],
  freeSlots: (destination: string) => number,
  attach: (Buffer | string)[],
): { drafts: (BatchDraft | GroupDraft)[]; seqs: Map<string, number> } {
  const [seqs, taken] = [new Map<SealedBatch, number>(), new Map<string, number>()];
  for (const batch of sealed) {
    const seq = taken.get(batch.head.destination) ?? 0;
    seqs.set(batch, seq);
    taken.set(batch.head.destination, seq + callsOf(batch));
  }
  const drafts = groupBatches(sealed, freeSlots).map((batches): BatchDraft | GroupDraft => {
    if (batches.length > 1) return groupDraft(batches, seqs, attach);
    const batch = batches[0] as SealedBatch;
    const draft: BatchDraft = { ...batchDraft(batch.head, batch.ordered), seq: seqs.get(batch) };
    return batch.incomplete
      ? { ...draft, held: true, event: eventText({ event: 'held', cause: batch.incomplete }) }
      : draft;
  });
  return { drafts, seqs: taken };
}
