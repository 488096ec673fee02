import type { Channel } from '#config';
import { errorText, type Log } from '#core';
import type { AlertRecords, ChannelService } from '#store';
import type { Notice } from './alert';
import { ChannelFailure } from './channels/failure';
import { send } from './channels/send';
import type { ChannelState } from './channel-state';
import { messageOf } from './message';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

/** Sends the messages in the channels' outboxes, and records how that goes. */
export class Dispatcher implements ChannelService {
  consoleUrl?: string;
  /** By channel, this process's failed attempts in a row. */
  readonly failures = new Map<string, number>();

  constructor(
    private readonly channels: Map<string, Channel>,
    private readonly records: AlertRecords,
    private readonly log: Log,
  ) {}

  async send(channel: string): Promise<void> {
    // A process with a newer configuration may have added the job, and then adds it again.
    if (!this.channels.has(channel)) return;
    for (;;) {
      const [notice] = (await this.records.read<ChannelState>(channel)).value?.outbox ?? [];
      if (!notice) return;
      const failure = await this.attempt(channel, notice);
      const isRetried = !!failure && !failure.details.isFinal;
      const recipients = failure?.details.recipients;
      if (!isRetried || recipients) await this.replace(channel, notice, isRetried ? [{ ...notice, recipients }] : []);
      const { failures } = this.records;
      await (failure ? failures.note(channel, { error: failure.message, isRetried }) : failures.clear(channel));
      if (isRetried) throw failure;
    }
  }

  retryMs(failures: number, error: Error | undefined): number {
    const askedMs = (error instanceof ChannelFailure && error.details.retryAfterMs) || 0;
    const backoffMs = Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS);
    return Math.max(backoffMs, askedMs);
  }

  /** Gives the failure, if there is one. It needs no store. */
  async attempt(channel: string, notice: Notice): Promise<ChannelFailure | undefined> {
    const message = messageOf(notice, this.consoleUrl);
    const fields = { channel, kind: message.fields.kind, title: message.title };
    try {
      await send(this.channels.get(channel) as Channel, message);
      this.log.info(fields, `Sent an alert to ${channel}`);
      this.failures.delete(channel);
      return undefined;
    } catch (error) {
      // Any other error may quote the channel's URL.
      const failure = error instanceof ChannelFailure ? error : new ChannelFailure((error as Error).name);
      if (failure.details.isFinal) {
        this.failures.delete(channel);
        this.log.error(fields, `An alert to ${channel} failed, and is not retried: ${errorText(failure)}`);
      } else {
        this.failures.set(channel, (this.failures.get(channel) ?? 0) + 1);
        this.log.warn(fields, `An alert to ${channel} failed, and is retried: ${errorText(failure)}`);
      }
      return failure;
    }
  }

  private async replace(channel: string, { id }: Notice, rest: Notice[]): Promise<void> {
    for (;;) {
      const record = await this.records.read<ChannelState>(channel);
      const channelState = record.value;
      if (!channelState) return;
      channelState.outbox = channelState.outbox.flatMap((notice) => (notice.id === id ? rest : notice));
      if (await record.replace(channelState)) return;
    }
  }
}
