import { whole } from '#core';
import { FileChangedError, FileGoneError, type MailFile } from '../mailboxes/mailbox';
import type { MailboxSource } from '../mailboxes/settings';
import { isAsListed } from './claims';
import { hasCode, versionOf, type FileSystem, type OpenFile } from './file-system';
import { Opened, SMALL_FILE_BYTES, UNOPENABLE } from './opened-file';
import { readRange } from './transfer';

/** Streams a claimed file, as `Mailbox.read` does. `whyUnopened` gives the error for one that cannot be opened. */
export async function* readClaimed(
  fs: FileSystem,
  path: string,
  file: MailFile,
  { after, settle }: Pick<MailboxSource, 'after' | 'settle'>,
  whyUnopened: (error: unknown) => Promise<Error>,
): AsyncGenerator<Buffer> {
  const changed = () => new FileChangedError(file.path);
  let open: OpenFile;
  try {
    const content = file.sizeBytes <= SMALL_FILE_BYTES ? await readSmall(fs, path, file) : undefined;
    if (content?.length) yield content;
    if (content) return;
    open = await fs.open(path, 'read');
  } catch (error) {
    throw hasCode(error, UNOPENABLE) ? await whyUnopened(error) : error;
  }
  try {
    const opened = () => new Opened(fs, open, path, file.sizeBytes);
    const beginsAsListed = async () => file.checksum !== undefined && opened().matches(file.checksum, file.sizeBytes);
    const before = await opened().facts();
    // Opening has removed it, so nothing can change it, and there is no second chance.
    if (!before) return void (yield* opened().readToEnd());
    const isListed = isAsListed(before, file) || (before.kind === 'file' && (await beginsAsListed()));
    if (!isListed) {
      if (before.kind !== 'file' || after === 'keep' || file.inPlace) {
        throw new FileGoneError(`${file.path} was replaced before it was read.`);
      }
      if (Math.abs(Date.now() - before.modifiedMs) < settle) throw changed();
    }
    const sizeBytes = isListed ? file.sizeBytes : before.sizeBytes;
    if ((yield* readRange(open, 0, sizeBytes)) < sizeBytes) throw changed();
    const now = (await opened().facts()) ?? before;
    if (versionOf(now) !== versionOf(before) && !(isListed && (await beginsAsListed()))) throw changed();
  } finally {
    await open.close().catch(() => undefined);
  }
}

/** The usual case in the fewest calls: the whole content, unless the file is there and no longer as it was listed. */
function readSmall(fs: FileSystem, path: string, file: MailFile): Promise<Buffer | undefined> {
  return fs.withFile(path, 'read', async (open) => {
    const [content, facts] = await new Opened(fs, open, path, file.sizeBytes).readThenFacts();
    if (facts) return content.length === file.sizeBytes && isAsListed(facts, file) ? content : undefined;
    return Buffer.concat([content, await whole(new Opened(fs, open, path, 0).readToEnd(content.length))]);
  });
}
