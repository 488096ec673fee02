import type { BatchHead } from '#batching';
import { eventText } from '../assigning/drafts';
import { chainOf, type GroupHead, type MemberOutcome, type StoredGroup } from '../assigning/groups';
import { Members } from '../assigning/members';
import type { StoredBatch } from '../delivering/delivering';
import type { RouteKeys } from '../scripting/route-keys';

export interface SealedRecord {
  head: BatchHead;
  stored: StoredBatch;
  /** The batch that is first in its key's order, if that is another. */
  behind?: string;
  /** The chain in which it waits behind another record. */
  blockedIn?: string;
  /** The group whose record stands for it, its place there, and from 1 the turn that delivered it. */
  group?: { id: string; member: number; turn?: number };
  /** In a group, the files that it was delivered as. */
  fileNames?: string[];
}

/** The batches of a group, each as it would be with a record of its own. Those that have left it have one, and are holes. */
export async function readMembers(
  routeKeys: RouteKeys,
  id: string,
  group: StoredGroup,
): Promise<(SealedRecord | undefined)[]> {
  const [encoded, ...turns] = await routeKeys.command<string[]>('lrange', `members:${id}`, [0, -1]);
  if (!encoded) return [];
  const members = new Members(encoded, group);
  const outcomes = new Map<
    number,
    { turn: number; atMs: number; answer: string; tookMs: number; fileNames?: string[] }
  >();
  for (const [at, turn] of turns.entries()) {
    for (const [member, answer, tookMs, ...fileNames] of JSON.parse(turn.slice(turn.indexOf(' '))) as MemberOutcome[])
      outcomes.set(member, { turn: at + 1, atMs: parseInt(turn), answer, tookMs, fileNames });
  }
  const { ordered } = JSON.parse(group.head) as GroupHead;
  const firstOfChain = new Map<string, string>();
  // A worker that has the group starts with the batch that its claim names, or else with the first that may go.
  let hasSendable = group.claim?.member !== undefined;

  return members.keys.map((key, member) => {
    if (group.fates[member] === 'l') return undefined;
    const head = members.headOf(member);
    const outcome = outcomes.get(member);
    const actions = group.actions?.filter(
      (action) => action.member === member || (action.member === undefined && !outcome),
    );
    const stored: StoredBatch = { ...members.recordOf(member, group), attempts: 0, actions };
    const record = { head, stored, group: { id, member, turn: outcome?.turn } };
    if (outcome) {
      const { atMs, answer, tookMs, fileNames } = outcome;
      const text = eventText({ event: 'delivered', answer, tookMs, items: head.count });
      const end = { state: 'delivered', done: head.count, bytesLeft: 0, attempts: 1, finishedMs: atMs } as const;
      return { ...record, fileNames, stored: { ...stored, ...end, events: [{ atMs, text }] } };
    }
    if (group.state !== 'pending')
      return { ...record, stored: { ...stored, state: group.state, finishedMs: group.finishedMs } };
    stored.tryNow = group.tryNow?.member === member ? group.tryNow : undefined;
    const sendable = () => {
      if (!hasSendable || group.claim?.member === member) stored.claim = group.claim;
      hasSendable = true;
      return record;
    };
    if (!ordered) return sendable();
    const chain = chainOf(group, key);
    if (group.blocked?.[chain]) return { ...record, blockedIn: chain };
    const behind = firstOfChain.get(chain);
    if (behind) return { ...record, behind };
    firstOfChain.set(chain, head.id);
    return sendable();
  });
}
