import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, steadyNow } from '#core';
import { Semaphore } from '../overlap';
import { openSession, type Account, type Session } from './session';

const TIMEOUT_MS = 30_000;
/** A further connection is opened once each has this much under way. */
const BUSY_LOAD = 128;
/** Servers limit open handles, some to 100. The rest are left for streams. */
const SHORT_TASKS_AT_ONCE = 80;
/** A failure stands this long for everyone, so that many mailboxes do not hammer a server or lock an account. */
const FAILURE_STANDS_MS = 250;
const REFUSAL_STANDS_MS = 10_000;
/** OpenSSH begins to drop connections once ten have yet to sign in. */
const SIGN_INS_AT_ONCE = 8;
/** A sign-in that hangs holds up those of other accounts for no longer than this. */
const SIGN_IN_TURN_MS = 2000;

const pools = new Map<string, Pool>();
const signInsByServer = new Map<string, Semaphore>();

/** Many accounts on one server take turns to sign in. */
function openInTurn(account: Account, timeoutMs: number, signal: AbortSignal): Promise<Session> {
  const server = `${account.host.toLowerCase()}:${account.port}`;
  const signIns = signInsByServer.get(server) ?? new Semaphore(SIGN_INS_AT_ONCE);
  signInsByServer.set(server, signIns);
  return new Promise((resolve, reject) => {
    void signIns.pass(() =>
      Promise.race([
        openSession(account, timeoutMs, signal).then(resolve, reject),
        sleep(SIGN_IN_TURN_MS, undefined, { ref: false }),
      ]),
    );
  });
}

/** The connections to one account, shared by all its mailboxes and destinations in this process. */
export class Pool {
  /** For tasks that hold a handle and end by themselves. */
  readonly semaphore = new Semaphore(SHORT_TASKS_AT_ONCE);
  private readonly closing = new AbortController();
  private sessions: Session[] = [];
  private connecting?: Promise<Session>;
  private failure?: { error: unknown; untilMs: number };
  private users = 0;

  private constructor(
    private readonly key: string,
    private readonly account: Account,
    private readonly timeoutMs: number,
  ) {}

  /** Each `join` needs one `leave`. The lowest `connections` of those who joined applies. */
  static join(account: Account, timeoutMs = TIMEOUT_MS): Pool {
    const { host, port, user, password, privateKey, passphrase, hostKey, algorithms } = account;
    const key = JSON.stringify([host.toLowerCase(), port, user, password, privateKey, passphrase, hostKey, algorithms]);
    const pool = pools.get(key) ?? new Pool(key, { ...account }, timeoutMs);
    pools.set(key, pool);
    pool.account.connections = Math.min(pool.account.connections, account.connections);
    pool.users++;
    return pool;
  }

  leave(): void {
    if (--this.users > 0) return;
    pools.delete(this.key);
    this.closing.abort();
    for (const session of this.sessions) session.close();
  }

  async session(): Promise<Session> {
    let best: Session | undefined;
    for (const session of this.sessions) if (!session.ended && session.load < (best?.load ?? Infinity)) best = session;
    if (best && best.load < BUSY_LOAD) return best;
    this.sessions = this.sessions.filter((session) => !session.ended);
    const failure = this.failure && this.failure.untilMs > steadyNow() ? this.failure : undefined;
    if (!best) {
      if (failure) throw failure.error;
      return this.connect();
    }
    if (!failure && this.sessions.length < this.account.connections) this.connect().catch(() => undefined);
    return best;
  }

  private connect(): Promise<Session> {
    return (this.connecting ??= openInTurn(this.account, this.timeoutMs, this.closing.signal)
      .then(
        (session) => {
          if (this.closing.signal.aborted) session.close();
          this.sessions.push(session);
          return session;
        },
        (error: unknown) => {
          const isRefusal = errorCode(error) === 'EAUTH' || this.sessions.length > 0;
          this.failure = { error, untilMs: steadyNow() + (isRefusal ? REFUSAL_STANDS_MS : FAILURE_STANDS_MS) };
          throw error;
        },
      )
      .finally(() => (this.connecting = undefined)));
  }
}
