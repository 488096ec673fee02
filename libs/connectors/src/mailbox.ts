/** A file as a listing saw it. Survives JSON. */
export interface MailFile {
  /** Within the mailbox, with `/` between folders. */
  path: string;
  sizeBytes: number;
  modifiedMs: number;
  /** Differs whenever the content may: size and time, or the ETag. */
  version: string;
}

/** The file was written to while it was read. Reading it again later gives the whole of it. */
export class FileChangedError extends Error {}

/** The claimed content no longer exists, and never will again. The mailbox itself was reached. */
export class FileGoneError extends Error {}

/**
 * A source that is polled. The store records a claim before the mailbox hears of it, and any process may repeat any
 * call after a crash, so each has no further effect the second time. Every other failure means "try again", with a
 * text that names the cause and holds no secret. No call waits without limit. A claim's id is safe as a file name.
 */
export interface Mailbox {
  /**
   * The files that may be taken, in any order. With `marker`, only those whose marker is there. Where `isKept` holds for
   * many, most listings may leave them out, and one that has changed may take a few listings to show. One call at a time.
   */
  list(isKept?: (path: string) => boolean): Promise<MailFile[]>;
  /** Says what listings leave out for now because it cannot be taken, and why. */
  obstacle(): string | undefined;
  /**
   * Puts files out of the partner's reach, where the transport can and `after` is not `keep`. True for each file that
   * the claim now holds; false for one that has gone or changed since it was listed, which is left alone.
   */
  claim(claimId: string, files: MailFile[]): Promise<boolean[]>;
  /** Streams a claimed file. Throws `FileChangedError` in place of ending if it changed meanwhile. */
  read(claimId: string, file: MailFile): AsyncIterable<Buffer>;
  /** Applies `after` to readable files and `unreadable` to the others, overwriting nothing, and ends the claim. */
  finish(claimId: string, files: { file: MailFile; readable: boolean }[]): Promise<void>;
  /** The ids of the claims that hold files here. */
  claims(): Promise<string[]>;
  /** Puts back the files of a claim that the store does not know, overwriting nothing. */
  restore(claimId: string): Promise<void>;
  /** Removes from the archive what has been there longer than `archiveFor`. */
  prune(): Promise<void>;
  close(): Promise<void>;
}
