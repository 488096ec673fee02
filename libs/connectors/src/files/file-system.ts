import { constants } from 'node:fs';
import { errorCode } from '#core';
import { mapOverlapped } from '../overlap';

export interface Facts {
  kind: 'file' | 'folder' | 'other';
  /** It lists as an empty folder, on a server that gives no types and may list a file that way too. */
  mayBeFile?: true;
  sizeBytes: number;
  modifiedMs: number;
  /** When it was last written or moved, where the transport tells. */
  changedMs?: number;
  /** Tells its file system from others, where the transport does. */
  device?: number;
  inode?: number;
}

export interface Entry {
  name: string;
  facts: Facts;
}

export interface WholeFile {
  path: string;
  content: Buffer;
}

export interface Watch {
  /** The names that came, went or were written to since the last call. Nothing once it has lost track of them. */
  changed(): Promise<string[] | undefined>;
  /** In place of `changed`: the same names, each with whether it has been written to since it last came or went. */
  written(): Promise<Map<string, boolean> | undefined>;
  close(): void;
}

export interface OpenFile {
  /** The best size for one read or write, and how many to keep under way. */
  readonly blockBytes: number;
  readonly depth: number;
  /** May give less than was asked for, and nothing only at the end. */
  read(offset: number, sizeBytes: number): Promise<Buffer>;
  write(offset: number, block: Buffer): Promise<void>;
  facts(): Promise<Facts>;
  sync(): Promise<void>;
  /** Leaves `sync` less to do, and holds up no write. Where it is absent, `sync` itself holds up none. */
  syncAhead?(): Promise<void>;
  close(): Promise<void>;
}

/**
 * What mailboxes and senders need of a folder or an SFTP server. Errors carry the usual codes (`ENOENT`, `EACCES`,
 * `EEXIST`, `EXDEV`). A symbolic link at the end of a path is of kind `other`.
 */
export interface FileSystem {
  /** On a local disk: missing folders are created, and a whole folder can be renamed in one step. */
  readonly local: boolean;
  /** Its host and port, unless it is local. */
  readonly server?: string;
  /** How many calls are worth having under way at once. */
  readonly overlap: number;
  /**
   * True for a disk and for OpenSSH, where a file stays as it was written and can be read any number of times. Other
   * servers may take an upload away, hide it, or remove a file that is read.
   */
  isOrdinary(): Promise<boolean>;
  list(folder: string, wanted: (name: string) => boolean): Promise<Entry[]>;
  /** Only where the disk tells of changes. It misses a few, such as a write through a link in another folder. */
  watch?(folder: string): Watch | undefined;
  /**
   * Differs once a name has come to the folder or left it, or another folder has its path. Gives nothing where that is
   * not certain, or not known at once.
   */
  versionOfFolder?(folder: string): string | undefined;
  /** Only on this machine: a folder's path without links, and the mount that it lies on, where the system tells. */
  locate?(folder: string): Promise<{ realPath: string; mountPoint?: string }>;
  facts(path: string): Promise<Facts | undefined>;
  /** Opens a file for one short task. Writing creates or empties it. */
  withFile<T>(path: string, mode: 'read' | 'write', task: (file: OpenFile) => Promise<T>): Promise<T>;
  /** Opens a file for a stream, which may take as long as it likes. `create` writes, and fails if the file exists. */
  open(path: string, mode: 'read' | 'write' | 'create'): Promise<OpenFile>;
  /** Creates or empties each file, fills it and syncs it. After a failure, parts of them may be there. */
  writeAll(files: WholeFile[], signal: AbortSignal): Promise<void>;
  /** One step, after which `from` is gone. The caller sees to it that `to` is free. */
  rename(from: string, to: string): Promise<void>;
  /** Fails with `EEXIST` if `to` is another file. Nobody else may put a new file at `from` meanwhile. */
  moveNew(from: string, to: string): Promise<void>;
  /** An absent file is no error. */
  remove(path: string): Promise<void>;
  /** Makes those above it too. True if it was not there. */
  makeFolder(path: string): Promise<boolean>;
  /** True if it was empty or absent. */
  removeFolder(path: string): Promise<boolean>;
  /** Makes the names in a folder durable, where the transport can. */
  syncFolder(path: string): Promise<void>;
  close(): Promise<void>;
}

/** Those of the names that are in the folder. */
export async function examine(fs: FileSystem, folder: string, names: string[]): Promise<Entry[]> {
  const entries: Entry[] = [];
  await mapOverlapped(names, fs.overlap, async (name) => {
    const facts = await fs.facts(`${folder}/${name}`);
    if (facts) entries.push({ name, facts });
  });
  return entries;
}

export function kindOf(mode: number): Facts['kind'] {
  const type = mode & constants.S_IFMT;
  return type === constants.S_IFREG ? 'file' : type === constants.S_IFDIR ? 'folder' : 'other';
}

export function versionOf({ sizeBytes, modifiedMs }: Facts): string {
  return `${sizeBytes}@${modifiedMs}`;
}

export function codedError(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

export const MISSING = ['ENOENT', 'ENOTDIR'];
export const DENIED = ['EACCES', 'EPERM'];

/** The disk or server answered, and did not do what was asked. After any other failure it may have done it. */
export function isRefusal(error: unknown): boolean {
  return errorCode(error) !== undefined && !hasCode(error, ['EIO', 'ETIMEDOUT', 'EAUTH']);
}

export function hasCode(error: unknown, codes: readonly string[]): boolean {
  return codes.includes(errorCode(error) as string);
}

/** For `catch`: errors with these codes give `undefined`. */
export function tolerate(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, codes)) throw error;
  };
}
