import { posix } from 'node:path';
import { pgpPacker, pgpUnwrapper } from './pgp/pgp';
import type { PgpWriting } from './pgp/settings';
import { wrappers } from './registry';
import type { Packer, Unwrapper, Wrapper } from './wrapper';

/** The `read` or `write` of a route. */
interface Settings {
  format: string;
  compress?: unknown;
  pgp?: unknown;
}

const PGP_ENDINGS = 'pgp|gpg|asc';

/** The source of a regular expression for what wrappers add to a name, such as `.zip.pgp`. It also matches nothing. */
export function wrapperEndings(): string {
  return `(?:\\.(?:${wrappers.map(({ extension }) => extension).join('|')}))?(?:\\.(?:${PGP_ENDINGS}))?`;
}

function compressionNamed({ compress }: Settings): Wrapper | undefined {
  return compress === undefined ? undefined : wrappers.find(({ name }) => name === compress);
}

/** A file's name decides only where the route says nothing, and never for content that is passed on unread. */
function compressionOfFile(read: Settings, fileName: string): Wrapper | undefined {
  if (read.compress || read.format === 'raw' || fileName === '') return compressionNamed(read);
  const name = fileName.toLowerCase();
  return wrappers.find(({ extension }) => name.endsWith(`.${extension}`));
}

/** A name without those of the endings that stand for `compression` and for PGP. */
function nameWithin(name: string, compression: Wrapper | undefined, hasPgp: boolean): string {
  const ending = `${compression ? `(?:\\.${compression.extension})?` : ''}${hasPgp ? `(?:\\.(?:${PGP_ENDINGS}))?` : ''}`;
  return name.replace(new RegExp(`(?<=[^/])${ending}$`, 'i'), '');
}

/** What a destination's deliveries are packed in. */
export function packerOf(write: Settings): Packer | undefined {
  const compression = compressionNamed(write);
  return write.pgp ? pgpPacker(write.pgp as PgpWriting, compression) : compression;
}

/** The name of the content of a delivery that has this name. */
export function nameOfContent(write: Settings, name: string): string {
  return nameWithin(name, compressionNamed(write), !!write.pgp);
}

/** What a route takes a message of this name to be packed in. */
export function wrapperOfFile(read: Settings, fileName: string): Unwrapper | undefined {
  if (!read.pgp) return compressionOfFile(read, fileName);
  const compression = compressionOfFile(read, nameWithin(fileName, undefined, true));
  const name = nameWithin(fileName, compression, true);
  const isRenamed = read.format === 'raw' && name !== fileName;
  return pgpUnwrapper(read.pgp, compression, isRenamed ? posix.basename(name) : undefined);
}

/** `head` has a character for each byte. */
export function wrapperOfContent(head: string): Wrapper | undefined {
  return wrappers.find((wrapper) => wrapper.recognizes(head));
}

/** What a wrapper adds to a file's name, with its dot. */
export function suffixOf(wrapper: Packer | Unwrapper | undefined): string {
  return wrapper ? `.${wrapper.extension}` : '';
}
