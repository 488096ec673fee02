import { createSecureContext } from 'node:tls';
import type { StoreConfig } from '#config';
import { errorText, FatalError } from '#core';
import type { Endpoint } from './endpoint';
import { isReply, type Link } from './link';

/** The layout of keys and values that this version reads and writes. */
const STORE_FORMAT = 2;

const MARK_FORMAT = `
if (redis.call('GET', KEYS[1]) or '1') == '1' then redis.call('SET', KEYS[1], ARGV[1]) end
return redis.call('GET', KEYS[1])`;

export type Info = Record<string, string | undefined>;

export async function readInfo(link: Link, ...sections: string[]): Promise<Info> {
  const text = (await link.send('info', sections)) as string;
  return Object.fromEntries([...text.matchAll(/^(\w+):(.*)$/gm)].map((match) => [match[1], match[2]])) as Info;
}

/** Refuses a server by what cannot change while it runs. */
export function checkKind(info: Info, config: StoreConfig): void {
  if (!(parseInt(info.redis_version ?? '', 10) >= 7)) {
    throw new FatalError(`it is version ${info.redis_version ?? 'unknown'}. Use Valkey, or Redis 7.0 or later.`);
  }
  const mode = info.server_mode ?? info.redis_mode;
  if (mode === 'sentinel') throw new FatalError('it is a sentinel. Name it under store.sentinel.');
  if (mode === 'cluster' && !config.cluster) throw new FatalError('it is a cluster node. Name it under store.cluster.');
}

/** Refuses a server by its settings, and throws a plain error for one that cannot take writes just now. */
export function checkSettings(info: Info, { durability }: StoreConfig): void {
  if (info.loading === '1') throw new Error('it is loading its data');
  if (info.role !== 'master') throw new Error('it is a replica, not a primary');
  if (info.maxmemory_policy === undefined && durability === 'provider') return;
  if (info.maxmemory_policy !== 'noeviction') {
    throw new FatalError(
      `its maxmemory-policy is ${info.maxmemory_policy ?? 'not shown'}, so it may drop accepted messages. ` +
        'Set maxmemory-policy to noeviction: on a managed service, in its parameter group or as its eviction policy.' +
        (info.maxmemory_policy ? '' : ' If the service hides it and evicts nothing, set store.durability to provider.'),
    );
  }
}

export function notDurable(cause: string): FatalError {
  return new FatalError(
    `it cannot confirm that a write is on disk, because ${cause}. On the server, set "appendonly yes", ` +
      '"appendfsync always" and "no-appendfsync-on-rewrite no", and allow CONFIG GET. A managed service may allow none ' +
      'of that. If it makes writes durable by its own means, as MemoryDB does, set store.durability to provider. If it ' +
      'does not, as ElastiCache does not, give it a replica and set store.durability to memory, which accepts that a ' +
      'crash of both loses messages.',
  );
}

export function notReplicated(): FatalError {
  return new FatalError(
    'it has a replica and does not offer WAIT, so a failover could lose accepted messages. Allow WAIT. If the service ' +
      'makes writes durable by its own means, set store.durability to provider, or to memory to accept that loss.',
  );
}

export function notReplayed(certain: boolean): FatalError {
  return new FatalError(
    certain
      ? 'its default user may not write, so the server would drop accepted messages when it reads its append-only ' +
          'file. Keep that user off, but with its rights: "user default off ~* +@all". Do so before the server restarts.'
      : "Millrace may not check that the server's default user can write, without which a restart drops accepted " +
          "messages. Add +acl|dryrun to the rights of Millrace's user.",
  );
}

/**
 * Marks the store with this version's format, which stops the processes of earlier versions, and refuses a store that a
 * later version has written. The routes' data is brought up to date afterwards, in `../migration`.
 */
export async function checkFormat(link: Link, key: string): Promise<void> {
  // Reading comes first because a server that is out of memory refuses any SET.
  let found = await link.send('get', [key]);
  if (found === null || found === '1') found = await link.send('eval', [MARK_FORMAT, 1, key, STORE_FORMAT]);
  if (found === String(STORE_FORMAT)) return;
  throw new FatalError(
    /^\d{1,9}$/.test(found as string)
      ? `its data has format ${found as string}, and this version of Millrace knows format ${STORE_FORMAT}. ` +
          'Upgrade Millrace, or give it a store.prefix of its own.'
      : `its key ${key} was not written by Millrace. Choose another store.prefix.`,
  );
}

/** Reads the files of `store.tls`, and refuses those that TLS could not use. */
export function checkCertificates(endpoint: Endpoint): void {
  endpoint.loadCertificates();
  try {
    if (endpoint.options.tls) createSecureContext(endpoint.options.tls);
  } catch (error) {
    throw new FatalError(`store.tls is not usable (${errorText(error)}). Give PEM files, and the key of that cert.`);
  }
}

const fixes: [RegExp, string][] = [
  [/sentinel .*(WRONGPASS|NOAUTH|NOPERM)/, 'Check store.sentinel.username and store.sentinel.password.'],
  [
    /sentinel .*(No such master|No such primary|invalid reply: null)/,
    'The sentinels know no such primary: check store.sentinel.name.',
  ],
  [
    /WRONGPASS|NOAUTH|invalid password/,
    'Check the user and password in the URL, or store.username and store.password.',
  ],
  [/NOPERM/, 'Let its ACL user run this command, on the keys and channels that start with store.prefix.'],
  [
    /alert (certificate|bad cert|unknown ca)/i,
    'It wants a client certificate that it trusts: set store.tls.cert and key.',
  ],
  [
    /certificate|altnames/i,
    "Set store.tls.ca to the authority that signed the server's certificate, and use a host name that it lists.",
  ],
  [
    /wrong version number|packet length too long/,
    'It does not speak TLS on this port: use redis://, without store.tls.',
  ],
  [/DB index|SELECT is not allowed/, 'Correct the database number in the URL.'],
  [/cluster support disabled/, 'It is not a cluster: name it in store.url.'],
  [/^DENIED/, 'Give the server a password.'],
  [/^WRONGTYPE/, 'Another program uses the same keys: choose another store.prefix.'],
];

/** The cause and the fix of an error that waiting will not cure. Nothing for an outage. */
export function refusal(error: unknown): string | undefined {
  if (error instanceof FatalError) return error.message;
  // A server quotes the arguments of a command that it does not know, and one of them may be the password.
  const text = errorText(error).replace(/, with args beginning.*/s, '');
  const fix = fixes.find(([pattern]) => pattern.test(text))?.[1];
  if (fix) return `${text.trim().replace(/\.$/, '')}. ${fix}`;
  return isReply(error) && text.includes('unknown command') ? `${text}. Use Valkey, or Redis 7.0 or later.` : undefined;
}
