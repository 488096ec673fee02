import { isUtf8 } from 'node:buffer';
import type { FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { posix } from 'node:path';
import type picomatch from 'picomatch';
import type * as Yauzl from 'yauzl';
import { errorText, formatSize, inBlocks, KiB, MessageError, MiB, namelessFile } from '#core';
import { CHUNK_BYTES } from './streams';
import { expandsTooFar, inMember } from './unwrap';
import type { Member, Selection } from './wrapper';
import { contentOfEntry, unreadableMethodOf } from './zip-content';

const MOST_ENTRIES = 100_000;
const LONGEST_NAME = 1024;
const READ_BYTES = 256 * KiB;
const UTF8_FLAG = 0x800;
const [UNIX_TYPE, UNIX_LINK] = [0o170000, 0o120000];
/** What macOS and Windows put beside a user's files. */
const SYSTEM_FILE = /(?:^|\/)(?:__MACOSX\/|\._[^/]*$|(?:\.DS_Store|Thumbs\.db|desktop\.ini)$)/i;
/** Every xlsx and docx has this part. */
const OFFICE_PART = '_rels/.rels';

interface ZipEntry {
  name: string;
  entry: Yauzl.Entry;
}

const yauzl = () => require('yauzl') as typeof Yauzl;
const faultOf = (name: string, fault: string) => new MessageError(inMember(name, fault));

/** The directory is at the end of an archive, so all of it has to be at hand first. */
export async function* membersOfZip(chunks: AsyncIterable<Buffer>, selection: Selection): AsyncIterable<Member> {
  const file = await namelessFile().catch(noRoom);
  try {
    await copy(chunks, file, selection);
    const isChosen = matcherOf(selection.members);
    await checkDirectory(await directoryOf(file), isChosen, selection);
    const directory = await directoryOf(file);
    for await (const found of filesIn(directory)) {
      if (isChosen(found.name)) yield { name: found.name, chunks: contentOf(file, directory, found) };
    }
  } finally {
    await file.close();
  }
}

async function copy(
  chunks: AsyncIterable<Buffer>,
  file: FileHandle,
  { maxArchiveBytes = Infinity }: Selection,
): Promise<void> {
  let bytes = 0;
  for await (const block of inBlocks(chunks, MiB)) {
    if ((bytes += block.length) > maxArchiveBytes)
      throw new MessageError(
        `the zip archive is larger than the limit of ${formatSize(maxArchiveBytes)}; raise "maxArchiveBytes", with room for it in ${tmpdir()}, and retry it`,
      );
    await file.appendFile(block).catch(noRoom);
  }
}

function noRoom(error: unknown): never {
  throw new MessageError(
    `it cannot be kept in ${tmpdir()} to be unpacked: ${errorText(error)}. Make room there or set TMPDIR, and retry it`,
  );
}

async function directoryOf({ fd }: FileHandle): Promise<Yauzl.ZipFile> {
  const directory = await yauzl().fromFdPromise(fd, { autoClose: false, decodeStrings: false });
  if (directory.entryCount <= MOST_ENTRIES) return directory;
  throw new MessageError(`the zip archive has more than the limit of ${MOST_ENTRIES.toLocaleString('en')} members`);
}

/** As a mailbox's `match`, but in either letter case, as on the systems that most archives come from. */
function matcherOf(glob: string | undefined): (name: string) => boolean {
  if (glob === undefined) return () => true;
  const pattern = (require('picomatch') as typeof picomatch).makeRe(glob, { dot: true, flags: 'is' });
  return (name) => pattern.test(glob.includes('/') ? name : posix.basename(name));
}

async function* filesIn(directory: Yauzl.ZipFile): AsyncIterable<ZipEntry> {
  for await (const entry of directory.eachEntry()) {
    const { generalPurposeBitFlag, fileNameRaw, extraFields, externalFileAttributes } = entry;
    // macOS and Info-ZIP write UTF-8 without saying so.
    const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
    const path = yauzl().getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
    const isLink = ((externalFileAttributes >>> 16) & UNIX_TYPE) === UNIX_LINK;
    if (!isLink && !path.endsWith('/') && !SYSTEM_FILE.test(path)) yield { name: containedName(path), entry };
  }
}

/** Without a drive, a root or any step upward. */
function containedName(path: string): string {
  const steps = path
    .slice(0, LONGEST_NAME)
    .toWellFormed()
    .replace(/^[a-z]:/i, '')
    .replace(/\p{Cc}/gu, '_')
    .split('/');
  return steps.filter((step) => !/^\.{0,2}$/.test(step)).join('/') || '_';
}

/** Refuses what the directory alone shows to be unusable, before any member is read. */
async function checkDirectory(
  directory: Yauzl.ZipFile,
  isChosen: (name: string) => boolean,
  { members, maxExpandedBytes }: Selection,
): Promise<void> {
  let [chosen, bytes] = [0, 0];
  let other: string | undefined;
  for await (const { name, entry } of filesIn(directory)) {
    if (!isChosen(name)) {
      other ??= name;
      continue;
    }
    chosen++;
    const method = unreadableMethodOf(entry);
    if (name === OFFICE_PART)
      throw new MessageError('it is an Office file, such as xlsx, and no archive of files; set "compress" to none');
    if (entry.isEncrypted()) throw faultOf(name, 'it is encrypted with a password; ask the sender for PGP instead');
    if (method) throw faultOf(name, `it is compressed with ${method}; ask for Deflate`);
    if ((bytes += entry.uncompressedSize) > maxExpandedBytes) throw expandsTooFar(maxExpandedBytes);
  }
  if (chosen > 0) return;
  if (other === undefined) throw new MessageError('the zip archive is empty');
  throw new MessageError(
    `no member of the zip archive matches ${JSON.stringify(members)}; its first is ${JSON.stringify(other)}`,
  );
}

async function* contentOf(
  file: FileHandle,
  directory: Yauzl.ZipFile,
  { name, entry }: ZipEntry,
): AsyncIterable<Buffer> {
  try {
    yield* contentOfEntry(directory, entry, (start, sizeBytes) => rangeOf(file, start, sizeBytes), CHUNK_BYTES);
  } catch (error) {
    throw faultOf(name, `it is damaged: ${errorText(error)}`);
  }
}

async function* rangeOf(file: FileHandle, start: number, sizeBytes: number): AsyncIterable<Buffer> {
  for (let done = 0; done < sizeBytes; done += READ_BYTES) {
    const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, sizeBytes - done));
    const { bytesRead } = await file.read(buffer, 0, buffer.length, start + done);
    yield buffer.subarray(0, bytesRead);
  }
}
