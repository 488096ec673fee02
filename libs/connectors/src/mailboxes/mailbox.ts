/** A file as a listing saw it. Survives JSON. */
export interface MailFile {
  /** Within the mailbox, with `/` between folders. */
  path: string;
  sizeBytes: number;
  modifiedMs: number;
  /** Differs whenever the content may: size and time, or the ETag. */
  version: string;
  /** It came into the mailbox in one step, as by a rename, and has not been written to there. See `noteMoves`. */
  movedIn?: true;
  /** For a file that has grown since it was put away: where it lies, within the mailbox or as an absolute path. */
  at?: string;
  /** Of its first `sizeBytes`. A file that has one is read that far only, and stays within reach when it is put away. */
  checksum?: string;
  /** It has had its only reading, and its server goes on listing it. */
  staysListed?: true;
  /** Its marker is shared, and leaves with another file or has done so. */
  leavesMarker?: true;
  /** Its server would not let its claim move it, so it stays under its name until it is removed. */
  inPlace?: true;
}

/** Oldest first, then by name. */
export function inOrderOfTaking(a: MailFile, b: MailFile): number {
  return a.modifiedMs - b.modifiedMs || (a.path < b.path ? -1 : 1);
}

export type OnCopy = (file: MailFile, version: string) => void;

/** How long a file is watched for growth after it has been put away. */
export const WATCH_MS = 3_600_000;

/** A file that is open for reading. */
export interface OpenedFile {
  /** A small file is fetched once, however often this is called. */
  read(offset: number, sizeBytes: number): AsyncIterable<Buffer>;
  /** All that there is, whatever size was listed. */
  readToEnd(): AsyncIterable<Buffer>;
  /** Tells whether a longer file begins with these bytes. Unless `exact`, it covers only the last of them. */
  checksum(sizeBytes: number, exact: boolean): Promise<string>;
  matches(checksum: string, sizeBytes: number): Promise<boolean>;
}

/** What a folder or an SFTP server offers beyond S3, where an object appears whole and can be read again. */
export interface MailboxFiles {
  /** How far the clock that dates the files is ahead of this machine's, as far as listings have shown. */
  readonly clockAheadMs: number;
  /** A claim has left files `inPlace`, so the next is likely to. */
  readonly takesInPlace: boolean;
  /** True for a disk and for OpenSSH. Another server may remove a file that is read. */
  isOrdinary(): Promise<boolean>;
  /** Makes later listings set `movedIn`, where the disk tells. */
  noteMoves(): void;
  /** True for a file that is `movedIn`, unless a writer can be seen to have it open. */
  cameWhole(file: MailFile): Promise<boolean>;
  /** Opens a file in its claim, if one is given and holds it, or else where it lies. Gives nothing if that is refused. */
  inspect<T>(
    file: MailFile,
    claimId: string | undefined,
    task: (file: OpenedFile) => Promise<T>,
  ): Promise<T | undefined>;
  /** A file as it is now, where it lies outside any claim. */
  find(file: Pick<MailFile, 'path' | 'at'>): Promise<MailFile | undefined>;
  /** The same for a file that this claim has moved. */
  findClaimed(file: Pick<MailFile, 'path'>, claimId: string): Promise<MailFile | undefined>;
  /** Leaves a file out of listings for a while, and reports it as an obstacle. */
  passOver(file: MailFile, cause: string): void;
  /** For a file that has left the mailbox without a claim. */
  removeMarker(file: MailFile): Promise<void>;
  /** The ids of the ended claims whose files are still kept in a hidden folder, to be watched. */
  retained(): Promise<string[]>;
  removeRetained(claimId: string): Promise<void>;
}

/** The file was written to while it was read. Reading it again later gives the whole of it. */
export class FileChangedError extends Error {
  constructor(readonly path: string) {
    super(`${path} is still being written to.`);
  }
}

/** The claimed content no longer exists, and never will again. The mailbox itself was reached. */
export class FileGoneError extends Error {}

/**
 * A source that is polled. The store records a claim before the mailbox hears of it, and any process may repeat any
 * call after a crash, so each has no further effect the second time. Every other failure means "try again", with a
 * text that names the cause and holds no secret. No call waits without limit. A claim's id is safe as a file name.
 */
export interface Mailbox {
  readonly files?: MailboxFiles;
  /**
   * The files that may be taken, in any order. With `marker`, only those whose marker is there, or that `isReleased`. Where
   * `isKept` holds for many, most listings may leave them out, and one that has changed may take a few listings to show.
   * One call at a time.
   */
  list(isKept?: (path: string) => boolean, isReleased?: (file: MailFile) => boolean): Promise<MailFile[]>;
  /** True if it is known, at next to no cost, that the mailbox has not changed since it was listed as empty. */
  isStillEmpty?(): boolean;
  /** Whether the file still lies in the mailbox, unchanged. */
  isAsListed(file: Pick<MailFile, 'path' | 'version'>): Promise<boolean>;
  /** How many files the last listing left out because their marker has not come. */
  readonly unmarked?: number;
  /** Says what listings leave out for now because it cannot be taken, and why. */
  obstacle(): string | undefined;
  /**
   * Puts files out of the partner's reach, where the transport can and `after` is not `keep`. True for each file that
   * the claim now holds; false for one that has gone or changed since it was listed, which is left alone. With
   * `after: delete`, on a server that lets none of the files be moved, it sets `inPlace` on those that it holds.
   */
  claim(claimId: string, files: MailFile[]): Promise<boolean[]>;
  /** Streams a claimed file. Throws `FileChangedError` in place of ending if it changed meanwhile. */
  read(claimId: string, file: MailFile): AsyncIterable<Buffer>;
  /**
   * Applies `after` to readable files and `unreadable` to the others, overwriting nothing, and ends the claim. Gives the
   * `at` of each readable file that has a `checksum` and was moved: the place where its writer's further bytes would go.
   * For a file that is `inPlace`, it gives its path if a file is still there.
   * `onCopy` hears of each file that was put away as a copy which `findTaken` could not tell from another file.
   */
  finish(
    claimId: string,
    files: { file: MailFile; readable: boolean }[],
    onCopy?: OnCopy,
  ): Promise<(string | undefined)[]>;
  /**
   * Gives a way to stream a file that this claim took, wherever it has been put since. Nothing if it is gone, or is no longer
   * that same file. `archivedAs` is what `onCopy` heard. It changes nothing in the mailbox.
   */
  findTaken(claimId: string, file: MailFile, archivedAs?: string): Promise<(() => AsyncIterable<Buffer>) | undefined>;
  /** The ids of the claims that hold files here. */
  claims(): Promise<string[]>;
  /** Puts back the files of a claim that the store does not know, overwriting nothing. */
  restore(claimId: string): Promise<void>;
  /** Removes from the archive what has been there longer than `archiveFor`. */
  prune(): Promise<void>;
  close(): Promise<void>;
}
