import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FileNames, NameEntry } from './journal';
import { digest, folded } from './names';

/** One that has a staged file stops counting when that is gone, so its life only bounds what a crash leaves behind. */
const STAGED_LIFE_MS = 3_600_000;
const LIFE_MS = 30_000;
const LONGEST_WAIT_MS = 5000;
const LONGEST_PAUSE_MS = 200;

/** A delivery that is about to use a name. */
export interface Holder {
  /** Of its delivery. */
  tag: string;
  /** Within its destination's folder, or the whole key of an object. */
  name: string;
  /** Tells one server from another, whatever the account. */
  server: string;
  /** Its staged file, within its destination's folder or absolute. */
  hidden?: string;
}

/** One folder may be the root of one destination and a sub-folder of another, so a name may end with the other. */
function endAlike(one: string, other: string): boolean {
  const [first, second] = [`/${folded(one)}`, `/${folded(other)}`];
  return first.endsWith(second) || second.endsWith(first);
}

/**
 * Keeps deliveries from checking and using one name at the same time. Paths cannot tell whether two folders are one, so
 * all who want a name queue under its last part, and a delivery looks for the staged files of those ahead in its own folder.
 */
export class NameReservation {
  private readonly held = new Map<string, { holder: Holder; entry: NameEntry; ahead: Holder[] }>();
  private renewal?: NodeJS.Timeout;

  /** `exists` takes a path within the destination's folder, or an absolute one. */
  constructor(
    private readonly names: FileNames,
    private readonly exists?: (path: string) => Promise<boolean>,
  ) {}

  /** All at once, so that two deliveries are in the same order for every name, and cannot wait for each other. */
  async reserve(wanted: { holder: Holder; fingerprint?: string }[]): Promise<void> {
    if (wanted.length === 0) return;
    for (const { holder, fingerprint } of wanted) {
      const key = digest(holder.server.startsWith('s3:') ? holder.name : folded(posix.basename(holder.name)));
      const lifeMs = holder.hidden ? STAGED_LIFE_MS : LIFE_MS;
      const entry = { key, holder: JSON.stringify(holder), lifeMs, fingerprint };
      this.held.set(holder.tag, { holder, entry, ahead: [] });
    }
    await this.renew([...this.held.keys()]);
    if (wanted.every(({ holder }) => holder.hidden)) return;
    this.renewal = setInterval(() => void this.renew([...this.held.keys()]).catch(() => undefined), LIFE_MS / 3);
  }

  /** True also for a delivery that has reserved nothing. */
  isFirst(tag: string): boolean {
    return !this.held.get(tag)?.ahead.length;
  }

  /** Resolves once no other delivery can take the delivery's name. Whether it is free has to be checked afterwards. */
  async turn(tag: string): Promise<void> {
    const held = this.held.get(tag);
    const untilMs = performance.now() + LONGEST_WAIT_MS;
    for (let pauseMs = 2; held && held.ahead.length > 0; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      const clashes = await Promise.all(held.ahead.map((other) => this.clash(held.holder, other)));
      if (!clashes.includes(true)) return;
      if (performance.now() > untilMs) {
        throw new Error(`The name ${held.holder.name} is in use: another delivery is about to write it.`);
      }
      await sleep(pauseMs);
      await this.renew([tag]);
    }
  }

  /** Makes the store remember the file that the delivery has written. */
  note(tag: string, fingerprint: string): void {
    const held = this.held.get(tag);
    if (held) held.entry.fingerprint = fingerprint;
  }

  /** As `note`, but at once. */
  async remember(tag: string, fingerprint: string): Promise<void> {
    this.note(tag, fingerprint);
    await this.renew([tag]);
  }

  /** Leaves the delivery's name reserved until that runs out, since a write may still be on its way. */
  keep(tag: string): void {
    this.held.delete(tag);
  }

  async release(): Promise<void> {
    clearInterval(this.renewal);
    if (this.held.size > 0) await this.names.release([...this.held.values()].map(({ entry }) => entry));
  }

  private async renew(tags: string[]): Promise<void> {
    const own = tags.flatMap((tag) => this.held.get(tag) ?? []);
    const queues = await this.names.reserve(own.map(({ entry }) => entry));
    own.forEach((held, at) => {
      const others = (queues[at] ?? []).map((text) => JSON.parse(text) as Holder);
      held.ahead = others.filter(({ tag, name }) => !this.held.has(tag) && endAlike(name, held.holder.name));
    });
  }

  private async clash(own: Holder, { name, server, hidden }: Holder): Promise<boolean> {
    if (hidden === undefined) return server === own.server;
    const theirRoot = posix.join(posix.dirname(own.name), '../'.repeat(name.split('/').length - 1));
    return (await this.exists?.(posix.isAbsolute(hidden) ? hidden : posix.join(theirRoot, hidden))) ?? false;
  }
}
