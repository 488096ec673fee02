import type { Algorithms as Offer } from 'ssh2';
import { z } from 'zod';
import { didYouMean, fault, text, type Problem, type SettingPath } from '#settings';

/**
 * For each kind: the place of its list in a KEXINIT message (RFC 4253, 7.1), what ssh2 offers by default, and what else
 * it has, the strongest first.
 */
export const KINDS = {
  kex: {
    place: 0,
    usual: [
      'curve25519-sha256@libssh.org',
      'curve25519-sha256',
      'ecdh-sha2-nistp256',
      'ecdh-sha2-nistp384',
      'ecdh-sha2-nistp521',
      'diffie-hellman-group-exchange-sha256',
      'diffie-hellman-group14-sha256',
      'diffie-hellman-group15-sha512',
      'diffie-hellman-group16-sha512',
      'diffie-hellman-group17-sha512',
      'diffie-hellman-group18-sha512',
    ],
    legacy: ['diffie-hellman-group-exchange-sha1', 'diffie-hellman-group14-sha1', 'diffie-hellman-group1-sha1'],
  },
  serverHostKey: {
    place: 1,
    usual: [
      'ssh-ed25519',
      'ecdsa-sha2-nistp256',
      'ecdsa-sha2-nistp384',
      'ecdsa-sha2-nistp521',
      'rsa-sha2-512',
      'rsa-sha2-256',
      'ssh-rsa',
    ],
    legacy: ['ssh-dss'],
  },
  cipher: {
    place: 2,
    usual: [
      'aes128-gcm@openssh.com',
      'aes256-gcm@openssh.com',
      'aes128-ctr',
      'aes192-ctr',
      'aes256-ctr',
      'chacha20-poly1305@openssh.com',
    ],
    legacy: ['aes256-gcm', 'aes128-gcm', 'aes256-cbc', 'aes192-cbc', 'aes128-cbc', '3des-cbc'],
  },
  hmac: {
    place: 4,
    usual: [
      'hmac-sha2-256-etm@openssh.com',
      'hmac-sha2-512-etm@openssh.com',
      'hmac-sha1-etm@openssh.com',
      'hmac-sha2-256',
      'hmac-sha2-512',
      'hmac-sha1',
    ],
    legacy: ['hmac-sha2-256-96', 'hmac-sha2-512-96', 'hmac-ripemd160', 'hmac-sha1-96', 'hmac-md5', 'hmac-md5-96'],
  },
};
type Kind = keyof typeof KINDS;
const ALL_KINDS = Object.keys(KINDS) as Kind[];
/** A packet's length and padding length, and the message's number and cookie. */
const KEXINIT_HEAD_BYTES = 22;

const names = (description: string) => z.array(text).min(1).optional().describe(description);

export const algorithms = z
  .strictObject({
    kex: names('Key exchanges, such as `diffie-hellman-group14-sha1`.'),
    serverHostKey: names('Types of host key, such as `ssh-dss`.'),
    cipher: names('Ciphers, such as `aes128-cbc`.'),
    hmac: names('Message authentication codes, such as `hmac-md5`.'),
  })
  .optional()
  .describe('Legacy algorithms to offer after the usual ones, for a server that has no others.');

type Algorithms = z.output<typeof algorithms>;

export function* algorithmProblems(wanted: Algorithms, at: SettingPath): Iterable<Problem> {
  for (const kind of ALL_KINDS) {
    for (const [index, name] of (wanted?.[kind] ?? []).entries()) {
      const { usual, legacy } = KINDS[kind];
      const known = [...usual, ...legacy];
      if (known.includes(name)) continue;
      const choice = `${didYouMean(name, known)} Beside the usual ones, there are ${legacy.join(', ')}.`;
      yield fault([...at, kind, index], `is no algorithm of this kind that Millrace has.${choice}`);
    }
  }
}

export function offerOf(wanted: Algorithms): Offer {
  return Object.fromEntries(ALL_KINDS.map((kind) => [kind, { append: wanted?.[kind] ?? [] }]));
}

/** The lists of algorithms in the first bytes that a server or client sends. */
export function listsIn(greeting: Buffer): string[][] {
  const lists: string[][] = [];
  const ident = /^SSH-.*\r?\n/m.exec(greeting.toString('latin1'));
  let at = ident ? ident.index + ident[0].length + KEXINIT_HEAD_BYTES : Infinity;
  while (lists.length <= KINDS.hmac.place && at + 4 <= greeting.length) {
    const end = at + 4 + greeting.readUInt32BE(at);
    lists.push(greeting.toString('latin1', at + 4, end).split(','));
    at = end;
  }
  return lists;
}

/** What to do about a handshake that found no algorithm in common. It covers all kinds, so that one change is enough. */
export function algorithmAdvice(greeting: Buffer, wanted: Algorithms): string {
  const lists = listsIn(greeting);
  const needed = ALL_KINDS.flatMap((kind) => {
    const theirs = lists[KINDS[kind].place] ?? [];
    if ([...KINDS[kind].usual, ...(wanted?.[kind] ?? [])].some((name) => theirs.includes(name))) return [];
    const best = KINDS[kind].legacy.find((name) => theirs.includes(name));
    return best ? `${kind}: [${best}]` : [];
  });
  return needed.length > 0
    ? `The server has only legacy algorithms. To allow them, add to sftp.algorithms: { ${needed.join(', ')} }.`
    : 'Nothing that sftp.algorithms can allow would help, so ask its owner for other algorithms.';
}
