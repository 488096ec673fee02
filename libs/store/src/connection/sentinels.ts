import { lookup } from 'node:dns/promises';
import type { ClientOptions } from './endpoint';
import { Link } from './link';

const ANSWER_MS = 1000;

/** Whether one sentinel names the server behind `primary`. Nothing if it does not answer. */
async function names(sentinel: ClientOptions, group: string, primary: Link): Promise<boolean | undefined> {
  const link = new Link(sentinel);
  const timer = setTimeout(() => link.end(new Error('it did not answer')), ANSWER_MS);
  try {
    await link.open();
    const [host, port] = (await link.send('sentinel', ['GET-MASTER-ADDR-BY-NAME', group])) as [string, string];
    const addresses = await lookup(host, { all: true });
    return Number(port) === primary.peer.port && addresses.some(({ address }) => address === primary.peer.host);
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
    link.end(new Error('the connection was closed'));
  }
}

/**
 * A primary that has been replaced goes on taking writes until a sentinel gets round to it, some ten seconds later, and
 * those writes are then thrown away. A link can reach it on one sentinel's stale word, so this asks them all.
 */
export async function checkStillPrimary(options: ClientOptions, primary: Link): Promise<void> {
  const { sentinels, name = '', sentinelUsername: username, sentinelPassword: password, sentinelTLS: tls } = options;
  const common = { ...options, sentinels: undefined, username, password, tls };
  const votes = await Promise.all(
    (sentinels ?? []).map(({ host, port }) => names({ ...common, host, port }, name, primary)),
  );
  const count = (vote: boolean) => votes.filter((cast) => cast === vote).length;
  if (count(false) > 0 && count(false) >= count(true)) throw new Error('the sentinels name another primary');
}
