import { posix } from 'node:path';
import { unpackJson, type DeadDetails, type Position } from '#batching';
import type { MailFile } from '#connectors';
import { messageId, type MessageFacts } from '#core';
import type { CallOptions } from '../connection/connection';
import type { RouteKeys } from '../scripting/route-keys';

/** The messages of one source that are split together. `include/intakes.lua` describes its life. */
export interface Intake {
  /** One that was finished under store format 1 has `http` for `pushed`. */
  kind: 'pushed' | 'files' | 'retry';
  state: 'claiming' | 'waiting' | 'splitting' | 'split';
  /** Intakes of one line are assigned in order. A mailbox's line is that of its place, so it can be renamed. */
  line: string;
  source: string;
  /** For files: the mailbox's settings when they were taken, as the JSON of `ClaimSettings`. */
  terms?: string;
  /** While it is claiming: the entries of the files that have been copied to the store, as JSON, by place. */
  copies?: Record<string, string>;
  /** Its entry in the log of watches, until its files are put away. */
  watch?: string;
  /** For a retry: the intakes that its letters came from, with spaces between. */
  origins?: string;
  /** Its messages are requests. */
  requests?: true;
  /** Some of its messages are uploaded files. */
  named?: true;
  count: number;
  /** Of its messages, where the store holds them. */
  bytes: number;
  /** From `intakeLabel`, until it is split. */
  label?: string;
  receivedMs: number;
  splitMs?: number;
  archivedMs?: number;
  /** As JSON, by place: the versions of the files that were archived as copies which differ in that from the file. */
  archivedAs?: string;
  position: Position;
  committed: number;
  assigned: number;
  /** How often a worker died while it held this intake, and how often while reading the message at `position` alone. */
  crashes: number;
  tries: number;
  /** A worker has handed it back before. */
  released?: true;
  /** The places of the messages that are dead as a whole. */
  unreadable?: number[];
  /** It still has a mailbox task: its files are not put away yet. */
  chore?: true;
}

/** A file of an intake. */
export interface TakenFile extends MailFile {
  /** Until this time, a writer that has paused may go on. */
  quietAtMs?: number;
  /** The start of this file went out before, with that intake. */
  earlier?: { intake: string; sizeBytes: number; checksum: string };
  /** In base64: the part of the previous file, such as a CSV header, that is needed to parse this continuation. */
  lead?: string;
  /** It is only the blank end of the file that had its name before. */
  blank?: true;
  /** The server let it be read once, and has removed it. */
  gone?: true;
  /** The blob with the content of a file that is gone. The intake holds its reference until it is split. */
  copy?: string;
  /** Why it is a dead letter without being read. */
  fault?: string;
}

/** A dead letter that is tried again. The intake holds its reference to the content's blob until it is split. */
export interface Retry {
  id: string;
  details: DeadDetails;
  destinations?: string[];
}

/** An intake with its files or dead letters, in order. One of HTTP messages has none. */
export interface IntakeView {
  id: string;
  intake: Intake;
  entries?: TakenFile[] | Retry[];
  /** Those of its uploaded files, by place. */
  names?: Record<number, string>;
}

export function readNames(routeKeys: RouteKeys, id: string): Promise<IntakeView['names']> {
  return routeKeys.command('hgetall', `names:${id}`);
}

export async function readIntake(
  routeKeys: RouteKeys,
  id: string,
  options?: CallOptions,
): Promise<IntakeView | undefined> {
  const [intake, packed] = await Promise.all([
    routeKeys.read<Intake>(`intake:${id}`, options),
    routeKeys.command<Buffer | null>('get', `entries:${id}`, [], { ...options, binary: true }),
  ]);
  const entries = packed ? unpackJson<IntakeView['entries']>(packed) : undefined;
  return intake && { id, intake, entries, names: intake.named && (await readNames(routeKeys, id)) };
}

/** A message as its intake remembers it, and the id that its items are numbered under. */
export function describeMessage(
  route: string,
  view: IntakeView,
  place: number,
): { origin: string; facts: MessageFacts } {
  const entry = view.entries?.[place];
  if (entry && 'details' in entry) return { origin: entry.id, facts: entry.details.message };
  const id = messageId(route, view.id, place);
  const path = entry?.path ?? view.names?.[place] ?? id;
  const receivedAt = new Date(view.intake.receivedMs).toISOString();
  return {
    origin: id,
    facts: { id, source: view.intake.source, name: posix.basename(path), path, receivedAt, headers: {} },
  };
}
