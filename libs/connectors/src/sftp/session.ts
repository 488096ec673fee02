import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { Client, type ServerHostKeyAlgorithm, type SFTPWrapper } from 'ssh2';
import { errorCode, errorText, KiB, onAbort, steadyNow } from '#core';
import { codedError } from '../files/file-system';
import { algorithmAdvice, offerOf } from './algorithms';
import type { SftpPlace } from './connector';
import { SignIn } from './sign-in';
import { Traffic } from './traffic';

export type Account = Omit<SftpPlace, 'kind' | 'path'>;
export type Request<T> = (sftp: SFTPWrapper, done: (error?: Error | null, result?: T) => void) => void;

/** A server that still answers keep-alives may take this many timeouts over a request, such as a large sync. */
const PATIENCE = 10;
/** A server has a host key of each type and shows one at a time. The fingerprint may be that of any. */
const HOST_KEY_TYPES: (ServerHostKeyAlgorithm[] | undefined)[] = [
  undefined,
  ['ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp521'],
  ['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa'],
];
/** So that one large file makes a connection busy: whatever else is sent there has to wait behind it. */
const BYTES_PER_LOAD = 8 * KiB;
/** Holds a server's lists of algorithms. */
const GREETING_BYTES = 64 * KiB;
const CODES: Record<number, string> = {
  1: 'EOF',
  2: 'ENOENT',
  3: 'EACCES',
  4: 'EFAILURE',
  5: 'EINVAL',
  6: 'EIO',
  7: 'EIO',
  8: 'ENOTSUP',
  10: 'ENOENT',
  11: 'EEXIST',
};

/** What ssh2 knows of a channel, and does not declare. */
interface Undeclared {
  readable: boolean;
  _extensions: Record<string, string>;
  _isOpenSSH?: boolean;
  _maxReadLen: number;
  _maxWriteLen: number;
}

/** One connection with its SFTP channel. Once it has ended, each request fails at once. */
export class Session {
  /** Files that are open on it. */
  openFiles = 0;
  ended?: Error;
  readonly blockBytes: number;
  readonly traffic: Traffic;
  private readonly pending = new Set<(error: Error) => void>();
  private readonly watchdog: NodeJS.Timeout;
  private side?: Promise<SFTPWrapper | undefined>;
  private answeredMs = steadyNow();
  private heardMs = steadyNow();

  constructor(
    private readonly socket: Socket,
    private readonly client: Client,
    private readonly sftp: SFTPWrapper,
    private readonly server: string,
    private readonly timeoutMs: number,
  ) {
    const { _maxReadLen, _maxWriteLen } = sftp as unknown as Undeclared;
    this.blockBytes = Math.min(_maxReadLen, _maxWriteLen);
    const lost = (error?: unknown) =>
      this.fail(`The connection was lost${error instanceof Error ? `: ${error.message}` : ''}`);
    client.on('error', lost).on('close', lost);
    sftp.on('error', lost).on('end', lost).on('close', lost);
    socket.on('data', () => (this.heardMs = steadyNow()));
    this.traffic = new Traffic(socket);
    // Input that waited while this process was paused is read before the verdict.
    this.watchdog = setInterval(() => setImmediate(() => this.watch()), timeoutMs / 10);
  }

  get load(): number {
    return this.pending.size + this.openFiles + this.traffic.carriedBytes / BYTES_PER_LOAD;
  }

  /** Gateways announce that name too, or stand behind its sshd, but only its own SFTP server has the extensions. */
  get isOpenSsh(): boolean {
    return (this.sftp as unknown as Undeclared)._isOpenSSH === true && this.offers('statvfs@openssh.com');
  }

  offers(extension: string): boolean {
    return extension in (this.sftp as unknown as Undeclared)._extensions;
  }

  /** `what` completes "Cannot ...". A refusal by the server gets a system error's code, or `EFAILURE`. */
  request<T = void>(what: string, send: Request<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.ended) return reject(this.ended);
      if (this.pending.size === 0) this.answeredMs = this.heardMs = steadyNow();
      this.traffic.gather();
      send(this.sftp, (error, result) => {
        this.pending.delete(reject);
        this.answeredMs = steadyNow();
        if (!error) return resolve(result as T);
        const status = errorCode(error);
        const cause = typeof status === 'number' ? error.message : `the connection was lost (${error.message})`;
        const code = typeof status === 'number' ? (CODES[status] ?? 'EFAILURE') : 'EIO';
        reject(codedError(code, `Cannot ${what} on ${this.server}: ${cause}`));
      });
      this.pending.add(reject);
    });
  }

  /**
   * Sends a request that would hold up the others by a second channel: OpenSSH gives each a process of its own. Sends and
   * gives nothing on other servers, where that channel is refused, or once it has ended.
   */
  async requestAside<T = void>(what: string, send: Request<T>): Promise<T | undefined> {
    if (!this.isOpenSsh) return undefined;
    this.side ??= this.request<SFTPWrapper>('open a second channel', (_, done) => this.client.sftp(done)).then(
      (side) => side.on('error', () => undefined),
      () => undefined,
    );
    // The watchdog takes the first channel's answers for progress.
    const waitMs = PATIENCE * this.timeoutMs;
    const deadline = setTimeout(() => this.fail(`No answer for ${Math.round(waitMs / 1000)} s`), waitMs);
    try {
      const side = await this.side;
      // ssh2 neither sends nor fails a request on a channel that has ended.
      if (!side || !(side as unknown as Undeclared).readable) return undefined;
      return await this.request<T>(what, (_, done) => send(side, done));
    } finally {
      clearTimeout(deadline);
    }
  }

  private watch(): void {
    const nowMs = steadyNow();
    if (this.pending.size === 0) {
      if (this.openFiles === 0 && nowMs - this.answeredMs > 2 * this.timeoutMs) this.close();
    } else if (nowMs - this.heardMs > this.timeoutMs || nowMs - this.answeredMs > PATIENCE * this.timeoutMs) {
      this.fail(`No answer for ${Math.round((nowMs - this.answeredMs) / 1000)} s`);
    }
  }

  private fail(cause: string): void {
    this.ended ??= new Error(`${this.server}: ${cause}.`);
    clearInterval(this.watchdog);
    for (const reject of this.pending) reject(this.ended);
    this.pending.clear();
    this.socket.destroy();
  }

  close(): void {
    if (!this.ended) this.client.end();
    this.fail('The connection was closed');
  }
}

export async function openSession(account: Account, timeoutMs: number, signal: AbortSignal): Promise<Session> {
  const server = `sftp://${account.user}@${account.host}:${account.port}`;
  const refusal = (advice: string) => codedError('EAUTH', `${server} refused the sign-in. ${advice}`);
  const strangers: string[] = [];
  const attempt = async (serverHostKey: ServerHostKeyAlgorithm[] | undefined): Promise<Session> => {
    const privateKey = account.privateKey && (await readFile(account.privateKey));
    signal.throwIfAborted();
    const socket = connect({ host: account.host, port: account.port, noDelay: true });
    const client = new Client();
    const signIn = new SignIn(account);
    let greeting = Buffer.alloc(0);
    const hear = (chunk: Buffer) => greeting.length < GREETING_BYTES && (greeting = Buffer.concat([greeting, chunk]));
    socket.on('data', hear);
    let timer: NodeJS.Timeout | undefined;
    const stopListening = onAbort(signal, () => socket.destroy());
    try {
      const sftp = await new Promise<SFTPWrapper>((resolve, reject) => {
        timer = setTimeout(() => reject(new Error(`no answer for ${timeoutMs / 1000} s`)), timeoutMs);
        socket.on('error', reject).on('close', () => reject(new Error('the server closed the connection')));
        client.on('error', reject);
        client.on('ready', () => client.sftp((error, channel) => (error ? reject(error) : resolve(channel))));
        client.on('keyboard-interactive', (_name, _help, _language, prompts, answer) =>
          answer(prompts.map(({ echo }) => (echo ? '' : (account.password ?? '')))),
        );
        client.on('change password', () => reject(refusal('The password has expired, so have it changed.')));
        client.connect({
          sock: socket,
          username: account.user,
          password: account.password,
          tryKeyboard: account.password !== undefined,
          privateKey,
          passphrase: account.passphrase,
          authHandler: (wanted, isPartial) => signIn.next(wanted, isPartial),
          algorithms: { ...offerOf(account.algorithms), ...(serverHostKey && { serverHostKey }) },
          readyTimeout: 0,
          keepaliveInterval: timeoutMs / 3,
          keepaliveCountMax: 3 * PATIENCE,
          hostVerifier(key: Buffer) {
            const shown = `SHA256:${createHash('sha256').update(key).digest('base64').replace('=', '')}`;
            if (shown === account.hostKey.replace('=', '')) strangers.length = 0;
            else strangers.push(shown);
            return strangers.length === 0;
          },
        });
      });
      return new Session(socket, client, sftp, server, timeoutMs);
    } catch (error) {
      socket.destroy();
      if ((error as { level?: string }).level === 'client-authentication') throw refusal(signIn.advice);
      if (!errorText(error).includes('no matching')) throw error;
      throw new Error(`${errorText(error)}. ${algorithmAdvice(greeting, account.algorithms)}`, { cause: error });
    } finally {
      socket.off('data', hear);
      clearTimeout(timer);
      stopListening();
    }
  };

  const legacyTypes = account.algorithms?.serverHostKey as ServerHostKeyAlgorithm[] | undefined;
  for (const types of legacyTypes ? [...HOST_KEY_TYPES, legacyTypes] : HOST_KEY_TYPES) {
    try {
      return await attempt(types);
    } catch (error) {
      if (strangers.length > 0) continue;
      if (errorCode(error) === 'EAUTH') throw error;
      throw new Error(`Cannot connect to ${server}: ${errorText(error)}`, { cause: error });
    }
  }
  throw codedError(
    'EAUTH',
    `The host key of ${server} is ${strangers.join(' or ')}, not ${account.hostKey}. ` +
      'Ask its owner whether it was changed before you correct hostKey.',
  );
}
