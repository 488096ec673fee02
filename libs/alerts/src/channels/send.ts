import type { Channel } from '#config';
import type { Message } from '../message';

/** Makes one attempt. Rejects with a `ChannelFailure`. A kind of channel is loaded when it is first used. */
export async function send({ webhook, mail }: Channel, message: Message): Promise<void> {
  if (mail) await (require('./mail') as typeof import('./mail')).sendMail(mail, message);
  else await (require('./webhook') as typeof import('./webhook')).sendWebhook(webhook as string, message);
}
