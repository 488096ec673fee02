import { posix } from 'node:path';
import { inBlocks, MiB, whole } from '#core';
import type { FileNames } from '../sending/journal';
import { digest, folded } from '../sending/names';
import type { Delivery } from '../sending/sender';
import { DENIED, MISSING, tolerate, versionOf, type Facts } from './file-system';
import type { Folder } from './outbox';
import { closingAfter, readRange } from './transfer';

/** SFTP gives times in whole seconds. */
const SERVER_ROUNDING_MS = 999;

/** Stands for a file under this name. It counts whole seconds, so that a disk and an SFTP server agree on it. */
export function fingerprintOf(name: string, { sizeBytes, modifiedMs }: Facts): string {
  return digest(folded(posix.basename(name)), `${sizeBytes}@${Math.floor(modifiedMs / 1000)}`);
}

export function sizeOf({ body, sizeBytes }: Delivery): number | undefined {
  return Buffer.isBuffer(body) ? body.length : sizeBytes;
}

/** Reads the file to see whether it holds all of the delivery, only the start of it, or something else. */
export async function compareContent(
  folder: Folder,
  name: string,
  found: Facts,
  { body }: Delivery,
): Promise<'all' | 'start' | 'other'> {
  if (found.kind !== 'file') return 'other';
  const file = await folder.fs.open(folder.at(name), 'read').catch(tolerate(...MISSING, ...DENIED));
  if (!file) return 'other';
  return closingAfter(file, async () => {
    let offset = 0;
    for await (const block of inBlocks(Buffer.isBuffer(body) ? body : body(), MiB)) {
      const read = await whole(readRange(file, offset, block.length));
      if (!read.equals(block.subarray(0, read.length))) return 'other';
      if (read.length < block.length) return 'start';
      offset += block.length;
    }
    return offset === found.sizeBytes ? 'all' : 'other';
  });
}

export interface Candidate {
  delivery: Delivery;
  name: string;
  /** No other delivery can have this name. */
  isUnique: boolean;
  /** Of the file that an earlier attempt staged for it. */
  version?: string;
  /** Whether a server that is not ordinary leaves a file to its receiver when it is read. Without this, none is read. */
  mayRead?: () => Promise<boolean>;
}

/**
 * Whether the file under the delivery's name is its own, from a delivery that the store has lost in a restore or failover.
 * Another batch may have the same name and bytes. Its file is older than this batch's items, or the store remembers it.
 */
export async function isOwnFile(folder: Folder, names: FileNames, wanted: Candidate, found: Facts): Promise<boolean> {
  const { delivery, name, isUnique, version, mayRead } = wanted;
  if (found.kind !== 'file' || found.sizeBytes !== (sizeOf(delivery) ?? found.sizeBytes)) return false;
  const isOrdinary = await folder.fs.isOrdinary();
  if (!isOrdinary && (isUnique || !mayRead)) return isUnique;
  if (!isUnique && version !== versionOf(found)) {
    // A batch that is sealed again after a restore is younger than its file, but its items are not.
    const latestMs = found.modifiedMs + (folder.fs.local ? 0 : SERVER_ROUNDING_MS);
    if (latestMs < (delivery.acceptedMs ?? Infinity)) return false;
    if (await names.remembers(fingerprintOf(name, found), found.modifiedMs)) return false;
  }
  if (!isOrdinary && !(await mayRead?.())) return false;
  return (await compareContent(folder, name, found, delivery)) === 'all';
}
