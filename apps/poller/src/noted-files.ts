import { mapOverlapped, type MailFile } from '#connectors';
import type { PolledMailbox, RouteStore } from '#store';

const EXAMINED_PER_POLL = 200;
const AT_ONCE = 32;

type Version = Pick<MailFile, 'path' | 'version'>;

export const memberOf = ({ path, version }: Version): string => JSON.stringify({ path, version });

/**
 * Files of one mailbox that the set `<kind>:<line>` holds until they are gone or have changed:
 *
 * - `spent`: read-once files that have been read, but that the server still lists.
 * - `released`: files whose shared marker has come, and may have gone with another file.
 */
export class NotedFiles {
  private readonly key: string;
  private examined = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly polled: PolledMailbox,
    private readonly kind: 'spent' | 'released',
  ) {
    this.key = `${kind}:${polled.line}`;
  }

  async add(files: MailFile[]): Promise<void> {
    if (files.length > 0) await this.store.routeKeys.command('sadd', this.key, files.map(memberOf), { durable: true });
  }

  async has(file: MailFile): Promise<boolean> {
    return (await this.store.routeKeys.command('sismember', this.key, [memberOf(file)])) === 1;
  }

  /** As `memberOf` gives them. */
  async members(): Promise<Set<string>> {
    await this.takeOver();
    return new Set(await this.store.routeKeys.command<string[]>('smembers', this.key));
  }

  /** The listing without these files. */
  async leaveOut(listed: MailFile[]): Promise<MailFile[]> {
    const unlisted = await this.members();
    if (unlisted.size === 0) return listed;
    const files = listed.filter((file) => !unlisted.delete(memberOf(file)));
    await this.forgetGone([...unlisted]);
    return files;
  }

  /** A listing does not show that a file is gone: it may belong to another source in the same folder. */
  async forgetGone(unlisted: string[]): Promise<void> {
    const first = this.examined < unlisted.length ? this.examined : 0;
    this.examined = first + EXAMINED_PER_POLL;
    await mapOverlapped(unlisted.slice(first, this.examined), AT_ONCE, async (member) => {
      if (await this.polled.mailbox.isAsListed(JSON.parse(member) as Version)) return;
      await this.store.routeKeys.command('srem', this.key, [member]);
    });
  }

  /** Takes over the entries of the routes that this one replaces. */
  private async takeOver(): Promise<void> {
    for (const { routeKeys, places } of this.store.predecessors.routes) {
      const key = `${this.kind}:${await places.lineOf(this.polled.source)}`;
      const members = await routeKeys.command<string[]>('smembers', key);
      if (members.length === 0) continue;
      await this.store.routeKeys.command('sadd', this.key, members, { durable: true });
      await routeKeys.command('srem', key, members);
    }
  }
}
