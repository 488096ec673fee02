import { mailboxTraits, mapOverlapped, type MailFile } from '#connectors';
import type { PolledMailbox, RouteStore } from '#store';

const EXAMINED_PER_POLL = 200;
const AT_ONCE = 32;

type Version = Pick<MailFile, 'path' | 'version'>;

const memberOf = ({ path, version }: Version): string => JSON.stringify({ path, version });

/**
 * The read-once files of one mailbox that have been read, but that the server still lists. The set `spent:<line>`
 * holds each until it is gone or has changed.
 */
export class ReadOnceFiles {
  private readonly key: string;
  private examined = 0;

  constructor(
    private readonly store: RouteStore,
    private readonly polled: PolledMailbox,
  ) {
    this.key = `spent:${polled.line}`;
  }

  async add(file: MailFile): Promise<void> {
    await this.store.routeKeys.command('sadd', this.key, [memberOf(file)], { durable: true });
  }

  async has(file: MailFile): Promise<boolean> {
    return (await this.store.routeKeys.command('sismember', this.key, [memberOf(file)])) === 1;
  }

  /** The listing without these files. */
  async leaveOut(listed: MailFile[]): Promise<MailFile[]> {
    if (!mailboxTraits(this.polled.source).mayBeReadOnce) return listed;
    await this.takeOver();
    const unlisted = new Set(await this.store.routeKeys.command<string[]>('smembers', this.key));
    if (unlisted.size === 0) return listed;
    const files = listed.filter((file) => !unlisted.delete(memberOf(file)));
    await this.forgetGone([...unlisted]);
    return files;
  }

  /** Takes over the entries of the routes that this one replaces. */
  private async takeOver(): Promise<void> {
    for (const { routeKeys, places } of this.store.predecessors.routes) {
      const key = `spent:${await places.lineOf(this.polled.source)}`;
      const members = await routeKeys.command<string[]>('smembers', key);
      if (members.length === 0) continue;
      await this.store.routeKeys.command('sadd', this.key, members, { durable: true });
      await routeKeys.command('srem', key, members);
    }
  }

  /** A listing does not show that a file is gone: it may belong to another source in the same folder. */
  private async forgetGone(members: string[]): Promise<void> {
    const first = this.examined < members.length ? this.examined : 0;
    this.examined = first + EXAMINED_PER_POLL;
    await mapOverlapped(members.slice(first, this.examined), AT_ONCE, async (member) => {
      const file = JSON.parse(member) as Version;
      if ((await this.polled.mailbox.files?.find(file))?.version === file.version) return;
      await this.store.routeKeys.command('srem', this.key, [member]);
    });
  }
}
