import { FileGoneError, type MailFile } from '../mailboxes/mailbox';
import { isAsListed } from './claims';
import { versionOf, type FileSystem } from './file-system';
import { Opened } from './opened-file';
import { readRange } from './transfer';

/** Whether what lies at `path` is the file that was taken, or the copy of it that has the version `archivedAs`. */
export async function isTakenFile(fs: FileSystem, path: string, file: MailFile, archivedAs?: string): Promise<boolean> {
  const { checksum, sizeBytes } = file;
  const facts = await fs.facts(path);
  if (facts?.kind === 'file' && versionOf(facts) === archivedAs) return facts.sizeBytes === sizeBytes;
  if (!isAsListed(facts, file)) return false;
  return (
    !checksum || fs.withFile(path, 'read', (open) => new Opened(fs, open, path, sizeBytes).matches(checksum, sizeBytes))
  );
}

/** Streams a file that `isTakenFile`. Its last block comes only if it has not changed meanwhile. */
export async function* readTaken(
  fs: FileSystem,
  path: string,
  file: MailFile,
  archivedAs?: string,
): AsyncGenerator<Buffer> {
  const open = await fs.open(path, 'read');
  const requireSame = async () => {
    const facts = await new Opened(fs, open, path, file.sizeBytes).facts();
    if (facts?.kind !== 'file' || ![file.version, archivedAs].includes(versionOf(facts)))
      throw new FileGoneError(`${file.path} has changed.`);
  };
  try {
    await requireSame();
    let last: Buffer | undefined;
    for await (const block of readRange(open, 0, file.sizeBytes)) {
      if (last) yield last;
      last = block;
    }
    await requireSame();
    if (last) yield last;
  } finally {
    await open.close().catch(() => undefined);
  }
}
