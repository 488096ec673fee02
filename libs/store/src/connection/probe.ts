import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FatalError } from '#core';
import { isReply, type Link } from './link';

/** Other errors, such as that the server is out of memory, say nothing of what it offers. */
const NOT_OFFERED = /^(ERR|NOPERM)/;

/** The reply, or nothing where the server does not offer the command. */
export async function ifOffered(reply: Promise<unknown>): Promise<unknown> {
  try {
    return await reply;
  } catch (error) {
    if (isReply(error) && NOT_OFFERED.test(error.message)) return undefined;
    throw error;
  }
}

/** Refuses a server that lacks a command which Millrace or BullMQ needs. `key` is one of this server's that holds nothing. */
export async function probeCommands(link: Link, key: string): Promise<void> {
  const ask = (name: string, ...args: (string | number)[]) =>
    link.send(name, args).catch((error: unknown) => {
      if (!isReply(error)) throw error;
      return [[name.toUpperCase(), error.message]];
    });
  const replies = await Promise.all([
    ask('publish', key, ''),
    ask('eval', readFileSync(join(__dirname, 'probe.lua'), 'utf8'), 1, key),
    ask('evalsha', '0'.repeat(40), 1, key),
    // It does not block on a key that has a member.
    ask('zadd', key, 0, 'x'),
    ask('bzpopmin', key, 0.001),
    ask('del', key),
  ]);
  const answers = replies.flat().filter((reply): reply is [name: string, answer: string] => Array.isArray(reply));
  const refused = answers.filter(([, answer]) => NOT_OFFERED.test(answer) && !answer.includes('no such key'));
  if (refused.length === 0) return;
  const names = [...new Set(refused.map(([name]) => name))].join(', ');
  const answer = refused[0]?.[1].replace(/, with args beginning.*/s, '');
  throw new FatalError(
    `it does not offer ${names}, which Millrace needs (${answer}). Let its ACL user run these, on the keys and channels ` +
      'that start with store.prefix, or use a server that offers them.',
  );
}
