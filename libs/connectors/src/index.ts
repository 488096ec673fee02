import type { Destination, MailboxSource, SpillConfig } from '#config';
import { FileMailbox } from './files/mailbox';
import type { UseRecord } from './files/root-folder';
import { createFileSender } from './files/sender';
import { LocalFileSystem } from './folder/file-system';
import { FolderSpill } from './folder/spill';
import type { DestinationRecords } from './journal';
import type { Mailbox } from './mailbox';
import { ResumingSender } from './resuming-sender';
import type { Sender } from './sender';
import type { Spill } from './spill';

export type { FolderUse, UseRecord } from './files/root-folder';
export type * from './journal';
export { readMounts } from './folder/mounts';
export { identityOf, locationOf, locationOfIdentity, type Place } from './location';
export * from './mailbox';
export { fillName } from './names';
export { mapOverlapped } from './overlap';
export type * from './sender';
export type * from './spill';

// Opening reaches nothing: a place that is down shows in the first call that needs it.

export async function openMailbox(source: MailboxSource, use?: UseRecord): Promise<Mailbox> {
  switch (source.kind) {
    case 'folder':
      return new FileMailbox(new LocalFileSystem(source.path, source.archive, source.unreadable), source, use);
    case 'sftp':
      return new FileMailbox(new (await import('./sftp/file-system.js')).SftpFileSystem(source), source);
    case 's3':
      return new (await import('./s3/mailbox.js')).S3Mailbox(source);
  }
}

export async function openSender(
  { target, concurrency, order }: Destination,
  records: DestinationRecords,
): Promise<Sender> {
  const ordered = order !== 'none';
  switch (target.kind) {
    case 'folder':
      return createFileSender(new LocalFileSystem(target.path, target.staging), target, ordered, records);
    case 'sftp':
      return createFileSender(
        new (await import('./sftp/file-system.js')).SftpFileSystem(target),
        target,
        ordered,
        records,
      );
    case 's3':
      return new ResumingSender(new (await import('./s3/sender.js')).S3Sender(target, records.names), records);
    case 'http':
      return new ResumingSender((await import('./http/sender.js')).createHttpSender(target, { concurrency }), records);
  }
}

export async function openSpill(config: SpillConfig): Promise<Spill> {
  return config.kind === 'folder' ? new FolderSpill(config.path) : new (await import('./s3/spill.js')).S3Spill(config);
}
