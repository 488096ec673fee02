import { constants } from 'node:fs';
import { posix } from 'node:path';
import type { Attributes, FileEntry } from 'ssh2';
import { errorText } from '#core';
import {
  codedError,
  DENIED,
  examine,
  hasCode,
  tolerate,
  type Entry,
  type Facts,
  type FileSystem,
  type OpenFile,
  type WholeFile,
} from '../files/file-system';
import { closingAfter } from '../files/transfer';
import { allEnded, mapOverlapped } from '../overlap';
import { explainWriteFailure, factsOf, hasType, SftpFile } from './file';
import { Pool } from './pool';
import type { Account, Request } from './session';
import { kindOfEmpty } from './untyped';

/** The answers of a server that was reached. They say little: most causes are `EFAILURE`. */
const REFUSALS = ['EFAILURE', 'ENOENT', 'EEXIST', 'ENOTSUP', ...DENIED];
/** A quarter of the handles that a pool allows, so that the server has work while a group's answers travel. */
const WRITTEN_TOGETHER = 20;
/** A listing's text for an entry begins as that of `ls -l` does, on most servers. */
const LISTED_TYPE = /^[-dlbcps](?=[-r][-w][-xsS])/;
const FLAGS = { read: 'r', write: 'w', create: 'wx' } as const;

export class SftpFileSystem implements FileSystem {
  readonly local = false;
  readonly server: string;
  readonly overlap = 64;
  private readonly pool: Pool;
  private closed = false;
  /** The server has refused to list a file, so what it does list is a folder. */
  private listsOnlyFolders = false;

  constructor(account: Account, timeoutMs?: number) {
    this.server = `${account.host.toLowerCase()}:${account.port}`;
    this.pool = Pool.join(account, timeoutMs);
  }

  private async request<T = void>(what: string, send: Request<T>): Promise<T> {
    return (await this.pool.session()).request(what, send);
  }

  async isOrdinary(): Promise<boolean> {
    return (await this.pool.session()).isOpenSsh;
  }

  async list(folder: string, wanted: (name: string) => boolean): Promise<Entry[]> {
    const entries: Entry[] = [];
    const untyped: string[] = [];
    const listing = this.pool.semaphore.pass(() => this.readFolder(folder, wanted));
    for (const { filename: name, longname, attrs } of await this.orMissing(folder, listing)) {
      const type = hasType(attrs) ? '' : LISTED_TYPE.exec(longname)?.[0];
      if (type === undefined) untyped.push(name);
      else entries.push({ name, facts: factsOf(attrs, type === '-' ? 'file' : type === 'd' ? 'folder' : 'other') });
    }
    const others = untyped.filter((name) => name !== '.' && name !== '..');
    if (others.length === 0) return entries;
    const examined = await examine(this, folder.replace(/\/$/, ''), others);
    if (this.listsOnlyFolders) for (const { facts } of examined) delete facts.mayBeFile;
    return entries.concat(examined);
  }

  private async readFolder(folder: string, wanted: (name: string) => boolean): Promise<Iterable<FileEntry>> {
    const session = await this.pool.session();
    const what = `list ${folder}`;
    const handle = await session.request<Buffer>(what, (sftp, done) => sftp.opendir(folder, done));
    return closingAfter(new SftpFile(session, handle, folder, 'read'), async () => {
      const nextPage = () =>
        session.request<FileEntry[]>(what, (sftp, done) => sftp.readdir(handle, done)).catch(tolerate('EOF'));
      const entries = new Map<string, FileEntry>();
      // A page holds about 100 names, so a long listing asks for more and more of them in one round trip.
      for (let count = 2; ; count = Math.min(32, count * 2)) {
        const pages = await Promise.all(Array.from({ length: count }, nextPage));
        for (const entry of pages.flatMap((page) => page ?? [])) {
          if (!entry.filename.includes('/') && wanted(entry.filename)) entries.set(entry.filename, entry);
        }
        if (pages.includes(undefined)) return entries.values();
      }
    });
  }

  async facts(path: string): Promise<Facts | undefined> {
    // Some servers know no "." in a path. `stat` follows a link to the folder just as well.
    const [call, plain] = path.endsWith('/.') ? (['stat', posix.dirname(path)] as const) : (['lstat', path] as const);
    const attributes = await this.attributesOf(plain, call).catch(tolerate('ENOENT'));
    if (!attributes) return undefined;
    if (hasType(attributes)) return factsOf(attributes);
    const listing = await this.tryListing(plain);
    if (listing === 'refused') return factsOf(attributes, 'file');
    if (listing === 'filled' || call === 'stat') return factsOf(attributes, 'folder');
    const folder = await this.attributesOf(posix.dirname(plain), 'stat').catch(tolerate(...REFUSALS));
    const kind = kindOfEmpty(attributes, folder ?? {});
    return kind ? factsOf(attributes, kind) : { ...factsOf(attributes, 'folder'), mayBeFile: true };
  }

  /** Some servers lack `lstat` or `stat`, or say only "Failure" of a missing file. The folder's listing then decides. */
  private async attributesOf(path: string, call: 'lstat' | 'stat'): Promise<Attributes | undefined> {
    try {
      return await this.request<Attributes>(`examine ${path}`, (sftp, done) => sftp[call](path, done));
    } catch (error) {
      if (!hasCode(error, ['EFAILURE', 'ENOTSUP']) || (await this.isOrdinary())) throw error;
    }
    if (call === 'lstat') return this.attributesOf(path, 'stat');
    const [folder, name] = [posix.dirname(path), posix.basename(path)];
    if (folder === path) return { mode: constants.S_IFDIR } as Attributes;
    const [entry] = await this.orMissing(
      folder,
      this.readFolder(folder, (each) => each === name),
    );
    return entry?.attrs;
  }

  /** Gives a bare failure the code `ENOENT` if that is its cause. */
  private orMissing<T>(path: string, work: Promise<T>): Promise<T> {
    return work.catch(async (error: unknown) => {
      const isMissing = hasCode(error, ['EFAILURE']) && !(await this.facts(path));
      throw isMissing ? codedError('ENOENT', errorText(error)) : error;
    });
  }

  private async tryListing(path: string): Promise<'refused' | 'empty' | 'filled'> {
    const session = await this.pool.session();
    const what = `list ${path}`;
    try {
      const handle = await session.request<Buffer>(what, (sftp, done) => sftp.opendir(path, done));
      // Some servers open a file as a folder, and refuse only to read it.
      return await closingAfter(new SftpFile(session, handle, path, 'read'), async () => {
        for (;;) {
          const page = await session
            .request<FileEntry[]>(what, (sftp, done) => sftp.readdir(handle, done))
            .catch(tolerate('EOF'));
          if (!page) return 'empty';
          if (page.length > 0) return 'filled';
        }
      });
    } catch (error) {
      if (!hasCode(error, [...REFUSALS, 'EINVAL'])) throw error;
      // A refusal says nothing of the server if the entry is a forbidden folder, or has just gone.
      if (
        !this.listsOnlyFolders &&
        !hasCode(error, DENIED) &&
        (await this.attributesOf(path, 'lstat').catch(tolerate(...REFUSALS)))
      )
        this.listsOnlyFolders = true;
      return 'refused';
    }
  }

  async open(path: string, mode: keyof typeof FLAGS): Promise<OpenFile> {
    const session = await this.pool.session();
    const opening = session.request<Buffer>(`open ${path}`, (sftp, done) => sftp.open(path, FLAGS[mode], done));
    if (mode === 'read') return new SftpFile(session, await this.orMissing(path, opening), path, mode);
    return new SftpFile(session, await opening.catch(explainWriteFailure), path, 'write');
  }

  withFile<T>(path: string, mode: 'read' | 'write', task: (file: OpenFile) => Promise<T>): Promise<T> {
    return this.pool.semaphore.pass(async () => closingAfter(await this.open(path, mode), task));
  }

  async writeAll(files: WholeFile[], signal: AbortSignal): Promise<void> {
    const count = Math.ceil(files.length / WRITTEN_TOGETHER);
    const groups = Array.from({ length: count }, (_, group) => files.filter((_, index) => index % count === group));
    await mapOverlapped(groups, count, (group) =>
      this.pool.semaphore.pass(() => this.writeGroup(group, signal), group.length),
    );
  }

  /** Two round trips for all, since a server handles the requests for one file in the order sent. */
  private async writeGroup(group: WholeFile[], signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const opening = group.map(({ path }) => this.open(path, 'write'));
    const files = (await Promise.allSettled(opening)).flatMap((result, index) =>
      result.status === 'fulfilled' ? { file: result.value, content: (group[index] as WholeFile).content } : [],
    );
    await allEnded<unknown>([
      ...opening,
      ...files.map(({ file, content }) => file.write(0, content)),
      ...files.map(({ file }) => file.sync()),
      ...files.map(({ file }) => file.close()),
    ]);
  }

  /** OpenSSH carries out the protocol's own rename as a link and an unlink, so its one-step extension comes first. */
  async rename(from: string, to: string): Promise<void> {
    const session = await this.pool.session();
    if (!session.offers('posix-rename@openssh.com')) return this.moveNew(from, to);
    await session.request(`rename ${from} to ${to}`, (sftp, done) => sftp.ext_openssh_rename(from, to, done));
  }

  /** The protocol's own rename never replaces. Servers made by others than OpenSSH do not all keep to that. */
  async moveNew(from: string, to: string): Promise<void> {
    const session = await this.pool.session();
    const exists = () => codedError('EEXIST', `${to} exists.`);
    if (!session.offers('limits@openssh.com') && (await this.facts(to))) throw exists();
    try {
      await session.request(`rename ${from} to ${to}`, (sftp, done) => sftp.rename(from, to, done));
    } catch (error) {
      if (!hasCode(error, ['EFAILURE', 'ENOTSUP'])) throw error;
      const [source, target] = await Promise.all([this.facts(from), this.facts(to)]);
      // Another file system is one cause of a bare failure. Where it is not the cause, a copy fails too, and says why.
      throw source && target ? exists() : codedError(source ? 'EXDEV' : 'ENOENT', errorText(error));
    }
  }

  remove(path: string): Promise<void> {
    const removing = this.request(`remove ${path}`, (sftp, done) => sftp.unlink(path, done));
    return this.orMissing(path, removing).catch(tolerate('ENOENT'));
  }

  async makeFolder(path: string): Promise<boolean> {
    const isThere = async () => (await this.facts(`${path}/.`))?.kind === 'folder';
    if (await isThere()) return false;
    const create = () => this.request(`create ${path}`, (sftp, done) => sftp.mkdir(path, done));
    try {
      await this.orMissing(posix.dirname(path), create()).catch(async (error: unknown) => {
        if (!hasCode(error, ['ENOENT']) || posix.dirname(path) === path) throw error;
        await this.makeFolder(posix.dirname(path));
        await create();
      });
      return true;
    } catch (error) {
      if (hasCode(error, REFUSALS) && (await isThere())) return false;
      return explainWriteFailure(error);
    }
  }

  removeFolder(path: string): Promise<boolean> {
    return this.request(`remove ${path}`, (sftp, done) => sftp.rmdir(path, done)).then(
      () => true,
      (error: unknown) => tolerate(...REFUSALS)(error) ?? hasCode(error, ['ENOENT']),
    );
  }

  /** OpenSSH lets a folder be opened and synced like a file. Where that is refused, nothing more can be done. */
  async syncFolder(path: string): Promise<void> {
    if (!(await this.pool.session()).offers('fsync@openssh.com')) return;
    const folder = await this.open(path, 'read').catch(tolerate(...REFUSALS));
    if (folder) await closingAfter(folder, () => folder.sync()).catch(tolerate(...REFUSALS));
  }

  close(): Promise<void> {
    if (!this.closed) this.pool.leave();
    this.closed = true;
    return Promise.resolve();
  }
}
