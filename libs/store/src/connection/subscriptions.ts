import type { Link } from './link';

/** The channels that this process listens to, on a link of their own that is opened for the first of them. */
export class Subscriptions {
  private readonly listeners = new Map<string, ((text: string) => void)[]>();
  private readonly active = new Set<string>();
  private link?: Link;

  constructor(
    private readonly openLink: () => Promise<Link>,
    private readonly onLoss: () => void,
  ) {}

  add(channel: string, listener: (text: string) => void): void {
    this.listeners.set(channel, [...(this.listeners.get(channel) ?? []), listener]);
  }

  remove(channel: string, listener: (text: string) => void): void {
    this.listeners.set(channel, this.listeners.get(channel)?.filter((other) => other !== listener) ?? []);
  }

  isActive(channel: string): boolean {
    return this.active.has(channel);
  }

  /** Subscribes to what is missing. The ping shows a link that hangs. */
  async refresh(): Promise<void> {
    if (this.listeners.size === 0) return;
    if (!this.link || this.link.cause) this.link = await this.open();
    const link = this.link;
    for (const channel of this.listeners.keys()) {
      if (this.active.has(channel)) continue;
      await link.send('subscribe', [channel]);
      if (!link.cause) this.active.add(channel);
    }
    await link.send('ping', []);
  }

  private async open(): Promise<Link> {
    const link = await this.openLink();
    link.onMessage((channel, text) => this.listeners.get(channel)?.forEach((listener) => listener(text)));
    link.onEnd(() => {
      this.active.clear();
      this.onLoss();
    });
    return link;
  }
}
