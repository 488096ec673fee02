import { posix } from 'node:path';
import type { HeadObjectCommandOutput } from '@aws-sdk/client-s3';
import { GiB } from '#core';
import { FileGoneError, type Mailbox, type MailFile, type OnCopy } from '../mailboxes/mailbox';
import { Obstacles } from '../mailboxes/obstacles';
import { Selection } from '../mailboxes/selection';
import { mapOverlapped } from '../overlap';
import { keyPrefix } from '../paths';
import { candidateName, digest } from '../sending/names';
import { Bucket, hasStatus, OVERLAP } from './bucket';
import type { S3Source } from './connector';
import { copyObject } from './copy';
import { upload } from './upload';

const MAX_COPY_BYTES = 5 * GiB;
const MAX_KEY_BYTES = 1024;
const DAY_MS = 86_400_000;
/** The path up to its first hidden folder, or the whole of a hidden file's. */
const HIDDEN = /^(?:[^/]*\/)*?\.[^/]*\/?/;

/** The time tells an object from the same content sent again. Only listings give fractions of a second. */
const versionOf = (etag: string, modifiedMs: number) => `${etag}@${Math.floor(modifiedMs / 1000)}`;
const etagOf = ({ version }: MailFile) => version.slice(0, version.lastIndexOf('@'));
const secondOf = (object: HeadObjectCommandOutput) => Math.floor((object.LastModified?.getTime() ?? 0) / 1000);

/** The keys to try in turn for a file's copy in `folder`. */
function keysOfCopy(claimId: string, { path }: MailFile, folder: string): string[] {
  const fits = Buffer.byteLength(folder + candidateName(path, claimId, 1)) <= MAX_KEY_BYTES;
  return [0, 1].map((turn) => folder + candidateName(fits ? path : digest(path), claimId, turn));
}

/** A mailbox in a bucket. Objects cannot be renamed, so a claim moves nothing, and each step names the ETag. */
export class S3Mailbox implements Mailbox {
  private readonly bucket: Bucket;
  private readonly selection: Selection;
  private readonly obstacles = new Obstacles();
  private readonly archive: string;
  private readonly unreadable: string;
  /** What the names that are asked for begin with. */
  private start: string;

  constructor(private readonly source: S3Source) {
    this.bucket = new Bucket(source);
    this.selection = new Selection(source);
    this.start = this.selection.start;
    const prefixOf = (path: string) => keyPrefix(posix.resolve('/', this.bucket.prefix, path));
    this.archive = prefixOf(source.archive);
    this.unreadable = prefixOf(source.unreadable);
  }

  /** Lists below `root`, without what is hidden or in those of `excluded` that lie below it. */
  private listVisible(root: string, recursive: boolean, excluded: string[], start = '') {
    const below = excluded.filter((prefix) => prefix !== root && prefix.startsWith(root));
    return this.bucket.list(root + start, recursive, (key) => {
      const hidden = HIDDEN.exec(key.slice(root.length));
      return below.find((prefix) => key.startsWith(prefix)) ?? (hidden ? root + hidden[0] : undefined);
    });
  }

  async list(isKept?: (path: string) => boolean, isReleased?: (file: MailFile) => boolean): Promise<MailFile[]> {
    return this.selection.ready(await this.listNeeded(), isKept, isReleased);
  }

  private async listNeeded(): Promise<MailFile[]> {
    try {
      return await this.listFrom(this.start);
    } catch (error) {
      // A policy may allow listing for the very prefix only.
      if (this.start === '' || !hasStatus(error, 400, 403)) throw error;
      const files = await this.listFrom('');
      this.start = '';
      return files;
    }
  }

  private async listFrom(start: string): Promise<MailFile[]> {
    const { prefix } = this.bucket;
    const excluded = [this.archive, this.unreadable];
    if (excluded.includes(prefix)) throw new Error('"archive" and "unreadable" must not be the mailbox itself.');
    this.obstacles.expire();
    const files: MailFile[] = [];
    for await (const page of this.listVisible(prefix, this.source.recursive, excluded, start)) {
      for (const { key, sizeBytes, modifiedMs, etag } of page) {
        const path = key.slice(prefix.length);
        if (!this.selection.needs(path) || this.obstacles.has(path)) continue;
        files.push({ path, sizeBytes, modifiedMs, version: versionOf(etag, modifiedMs) });
      }
    }
    return files;
  }

  get unmarked(): number {
    return this.selection.unmarked;
  }

  obstacle(): string | undefined {
    return this.obstacles.describe();
  }

  async isAsListed(file: Pick<MailFile, 'path' | 'version'>): Promise<boolean> {
    const object = await this.bucket.head(this.bucket.prefix + file.path);
    return object !== undefined && versionOf(object.ETag ?? '', secondOf(object) * 1000) === file.version;
  }

  claim(_claimId: string, files: MailFile[]): Promise<boolean[]> {
    return mapOverlapped(files, OVERLAP, (file) =>
      this.isAsListed(file).catch((error: unknown) => {
        if (!hasStatus(error, 400, 403)) throw error;
        this.obstacles.add(file.path, error.message);
        return false;
      }),
    );
  }

  async *read(_claimId: string, file: MailFile): AsyncGenerator<Buffer> {
    try {
      yield* this.bucket.read(this.bucket.prefix + file.path, file.sizeBytes, { IfMatch: etagOf(file) });
    } catch (error) {
      if (hasStatus(error, 404, 412))
        throw new FileGoneError(`${file.path} was removed or replaced before it was read.`);
      if (!isClosedToUs(error)) throw error;
      // Only while the mailbox itself is open to us is this the fault of the one object.
      await this.bucket.list(this.bucket.prefix + file.path, false).next();
      throw new FileGoneError(error.message, { cause: error });
    }
  }

  async finish(claimId: string, files: { file: MailFile; readable: boolean }[], onCopy?: OnCopy): Promise<undefined[]> {
    const { bucket } = this;
    const { after } = this.source;
    if (after === 'keep') return [];
    await mapOverlapped(files, OVERLAP, async ({ file, readable }) => {
      try {
        const isCopied = !readable || after === 'archive';
        const etag = isCopied && (await this.copy(claimId, file, readable ? this.archive : this.unreadable));
        if (etag && etag !== etagOf(file)) onCopy?.(file, etag);
      } catch (error) {
        if (readable || !isClosedToUs(error)) throw error;
        return this.obstacles.add(file.path, error.message, DAY_MS);
      }
      // Not every server checks the condition of a removal, and none can tell the same content sent again.
      if (!(await this.isAsListed(file))) return;
      const marker = this.selection.markerOf(file);
      if (marker) await bucket.remove(bucket.prefix + marker);
      await bucket.remove(bucket.prefix + file.path, etagOf(file));
    });
    return [];
  }

  async findTaken(claimId: string, file: MailFile, archivedAs?: string): ReturnType<Mailbox['findTaken']> {
    const { bucket } = this;
    const copies = [this.archive, this.unreadable].flatMap((folder) => keysOfCopy(claimId, file, folder));
    for (const key of [bucket.prefix + file.path, ...copies]) {
      const { ETag, ContentLength } = (await bucket.head(key)) ?? {};
      if (ETag && [etagOf(file), archivedAs].includes(ETag) && ContentLength === file.sizeBytes)
        return () => bucket.read(key, file.sizeBytes, { IfMatch: ETag });
    }
    return undefined;
  }

  /**
   * Copies the claimed content to a free name in `folder`, unless that was done before or the content is gone. Gives the
   * ETag of a new copy, which differs from that of an object that was uploaded in parts or is encrypted.
   */
  private async copy(claimId: string, file: MailFile, folder: string): Promise<string | undefined> {
    for (const key of keysOfCopy(claimId, file, folder)) {
      const found = await this.bucket.head(key);
      if (found?.ETag === etagOf(file) && secondOf(found) >= Math.floor(file.modifiedMs / 1000)) return;
      if (found) continue;
      try {
        return await this.copyTo(key, file);
      } catch (error) {
        // The answer does not say which of the two conditions failed.
        if (!hasStatus(error, 404, 412)) throw error;
        if (!(await this.isAsListed(file))) return;
        const winner = await this.bucket.head(key);
        if (!winner) throw error;
        if (winner.ETag === etagOf(file)) return;
      }
    }
  }

  private async copyTo(key: string, file: MailFile): Promise<string | undefined> {
    const { bucket } = this;
    const { sizeBytes } = file;
    const from = bucket.prefix + file.path;
    if (sizeBytes > MAX_COPY_BYTES) {
      await upload(bucket, key, {
        content: bucket.read(from, sizeBytes, { IfMatch: etagOf(file) }),
        sizeBytes,
        onlyNew: true,
      });
      return (await bucket.head(key))?.ETag;
    }
    return copyObject(bucket, from, etagOf(file), key);
  }

  claims(): Promise<string[]> {
    return Promise.resolve([]);
  }

  async restore(): Promise<void> {}

  async prune(): Promise<void> {
    const { archiveFor } = this.source;
    if (archiveFor === undefined || this.archive === this.bucket.prefix) return;
    for await (const page of this.listVisible(this.archive, true, [this.bucket.prefix, this.unreadable])) {
      const due = page.filter(({ modifiedMs }) => modifiedMs < Date.now() - archiveFor);
      await mapOverlapped(due, OVERLAP, ({ key, etag }) => this.bucket.remove(key, etag));
    }
  }

  close(): Promise<void> {
    return this.bucket.close();
  }
}

/** The object is encrypted with a key that we may not use, denied by a policy, or in cold storage. */
function isClosedToUs(error: unknown): error is Error {
  return hasStatus(error, 403) && ['AccessDenied', 'InvalidObjectState'].includes(error.code);
}
