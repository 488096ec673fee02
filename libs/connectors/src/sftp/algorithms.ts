import type { Algorithms as Offer } from 'ssh2';
import { z } from 'zod';
import { didYouMean, fault, text, type Problem, type SettingPath } from '#settings';

/** Each kind's name in ssh2's lists, and the place of its list in a server's KEXINIT message (RFC 4253, 7.1). */
const KINDS = {
  kex: { list: 'KEX', place: 0 },
  serverHostKey: { list: 'SERVER_HOST_KEY', place: 1 },
  cipher: { list: 'CIPHER', place: 2 },
  hmac: { list: 'MAC', place: 4 },
} as const;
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

/** The library is loaded at first use, which a configuration without `algorithms` does not make. */
function namesOf(which: 'DEFAULT' | 'SUPPORTED', kind: Kind): string[] {
  return (require('ssh2/lib/protocol/constants.js') as Record<string, string[]>)[`${which}_${KINDS[kind].list}`] ?? [];
}

export function* algorithmProblems(wanted: Algorithms, at: SettingPath): Iterable<Problem> {
  for (const kind of ALL_KINDS) {
    for (const [index, name] of (wanted?.[kind] ?? []).entries()) {
      const known = namesOf('SUPPORTED', kind);
      if (known.includes(name)) continue;
      const legacy = known.filter((one) => !namesOf('DEFAULT', kind).includes(one));
      const choice = `${didYouMean(name, known)} Beside the usual ones, there are ${legacy.join(', ')}.`;
      yield fault([...at, kind, index], `is no algorithm of this kind that Millrace has.${choice}`);
    }
  }
}

export function offerOf(wanted: Algorithms): Offer {
  return Object.fromEntries(ALL_KINDS.map((kind) => [kind, { append: wanted?.[kind] ?? [] }]));
}

/** The lists of algorithms in the first bytes that a server sends. */
function listsIn(greeting: Buffer): string[][] {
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
    if ([...namesOf('DEFAULT', kind), ...(wanted?.[kind] ?? [])].some((name) => theirs.includes(name))) return [];
    const best = namesOf('SUPPORTED', kind).find((name) => theirs.includes(name));
    return best ? `${kind}: [${best}]` : [];
  });
  return needed.length > 0
    ? `The server has only legacy algorithms. To allow them, add to sftp.algorithms: { ${needed.join(', ')} }.`
    : 'Nothing that sftp.algorithms can allow would help, so ask its owner for other algorithms.';
}
