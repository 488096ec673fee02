import type { BatchHead } from '#batching';
import { messageId } from '#core';
import type { StoredBatch } from '../delivering/delivering';
import type { BatchEvent } from '../assigning/drafts';
import type { GroupHead, StoredGroup } from '../assigning/groups';
import type { Intake } from '../splitting/intakes';
import type { QueueName } from './queues';

const MOST_NAMED = 10;

/** What a dashboard shows of a job. It holds no payload, and no worker reads it. */
export interface JobData {
  /** Those that have no outcome yet. On `split` they are messages. */
  items: number;
  bytes: number;
  /** For `millrace trace`: every batch of a delivery, or the first few messages of an intake. */
  ids: string[];
  source?: string;
  /** The first few. */
  files?: string[];
  key?: string;
  /** For a group of batches. */
  keys?: number;
  batches?: number;
  /** The receiver's, to the latest attempt that failed. */
  answer?: string;
}

/** A bulk that waits to be assigned. */
export interface StagedBulk {
  items: number;
  bytes: number;
  source?: string;
}

export type Work = Intake | StagedBulk | StoredBatch | StoredGroup;

/** What an intake's job cannot tell from its record. */
export function intakeLabel({ files, ids, bytes }: Partial<Pick<JobData, 'files' | 'ids' | 'bytes'>>): string {
  return JSON.stringify({ files: files?.slice(0, MOST_NAMED), ids: ids?.slice(0, MOST_NAMED), bytes });
}

function ofIntake(route: string, id: string, { source, count, bytes, position, label }: Intake): JobData {
  const items = count - position.message;
  const ids = Array.from({ length: Math.min(items, MOST_NAMED) }, (_, at) =>
    messageId(route, id, position.message + at),
  );
  return { source, items, bytes, ids, ...(JSON.parse(label ?? '{}') as Partial<JobData>) };
}

function ofDelivery(work: StoredBatch | StoredGroup): JobData {
  const left = { items: work.count - work.done, bytes: work.bytesLeft };
  if (!('fates' in work)) {
    const { id, key } = JSON.parse(work.head) as BatchHead;
    return { key, ...left, ids: [id], answer: work.error };
  }
  const { key, keys } = JSON.parse(work.head) as GroupHead;
  const ids = work.ids.split(' ').filter((_, at) => work.fates[at] === '.');
  return { key, keys, batches: ids.length, ...left, ids };
}

export function jobData(route: string, queue: QueueName, id: string, work: Work): JobData {
  if (queue === 'split') return ofIntake(route, id, work as Intake);
  if (queue !== 'assign') return ofDelivery(work as StoredBatch | StoredGroup);
  const { items, bytes, source } = work as StagedBulk;
  return { source, items, bytes, ids: [id] };
}

export function jobName(queue: QueueName, { source, files, items, key, keys }: JobData): string {
  if (queue === 'assign') return source ? `bulk from ${source}` : 'bulk';
  if (queue !== 'split') return key === undefined ? `batches of ${keys} keys` : key ? `key ${key}` : 'no key';
  if (!files?.[0]) return source === 'retry' ? 'dead letters' : `messages from ${source}`;
  return items > 1 ? `${files[0]} and ${items - 1} more` : files[0];
}

/** Why a batch is held or has not been delivered, with the receiver's answer. Nothing if no attempt has gone wrong. */
export function troubleOf({ events = [], error }: StoredBatch): string | undefined {
  const parsed = events.map(({ text }) => JSON.parse(text) as BatchEvent);
  const [last, attempt] = [parsed.at(-1), parsed.findLast((event) => 'answer' in event)];
  const failure = error ?? (attempt?.event === 'failed' ? attempt.answer : undefined);
  if (last?.event !== 'held') return failure;
  return failure && !last.cause.includes(failure) ? `${last.cause}: ${failure}` : last.cause;
}
