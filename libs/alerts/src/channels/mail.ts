import { createTransport } from 'nodemailer';
import type { Channel } from '#config';
import { errorText } from '#core';
import { isLoopback } from '#http';
import { oneLine, type Message } from '../message';
import { ChannelFailure, TIMEOUT_MS } from './failure';

/** The parts of nodemailer's errors that are read. */
interface SmtpError {
  code?: string;
  responseCode?: number;
  response?: string;
  recipient?: string;
}

const isPermanent = ({ responseCode = 0 }: SmtpError) => responseCode >= 500;

/** Nodemailer reads its options from the query. A password crosses a network only under TLS, unless the URL says otherwise. */
function withDefaults(written: string): string {
  const url = new URL(written);
  const options = {
    dnsTimeout: TIMEOUT_MS,
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
    requireTLS: url.password !== '' && !isLoopback(url.hostname),
  };
  for (const [name, value] of Object.entries(options))
    if (!url.searchParams.has(name)) url.searchParams.set(name, String(value));
  return url.href;
}

/** A server may quote what it was sent, which is in base64 for a sign-in. */
function withoutPassword(text: string, url: string): string {
  const password = decodeURIComponent(new URL(url).password);
  if (!password) return oneLine(text);
  const hide = (word: string) => (Buffer.from(word, 'base64').includes(password) ? '***' : word);
  return oneLine(text.replaceAll(password, '***').replace(/[\w+/]{4,}=*/g, hide));
}

/** For the usual mistakes with TLS, whose own texts do not say what to do. */
function explained(text: string, url: string): string {
  if (/wrong version number/.test(text)) return 'the server does not start with TLS on this port. Try smtp://';
  if (/Greeting never received/.test(text) && url.startsWith('smtp:'))
    return 'the server sent no greeting. If this port starts with TLS, use smtps://';
  if (/self.signed|unable to (get|verify).*certificate/.test(text))
    return `${text}. For a private authority, name its PEM file in NODE_EXTRA_CA_CERTS`;
  return text;
}

export async function sendMail({ url, from, to }: NonNullable<Channel['mail']>, message: Message): Promise<void> {
  const { id, title, lines, link, recipients } = message;
  const transport = createTransport(withDefaults(url));
  const { rejected, rejectedErrors } = await transport
    .sendMail({
      from,
      to,
      ...(recipients && { envelope: { from, to: recipients } }),
      subject: title,
      text: `${[...lines, ...(link ? [link] : [])].join('\n\n')}\n`,
      messageId: `<${id}@${/@([^\s>]+)/.exec(from)?.[1]}>`,
      headers: { 'Auto-Submitted': 'auto-generated' },
    })
    .catch((error: SmtpError) => {
      const isFinal = isPermanent(error) && (error.code === 'EMESSAGE' || (error.code === 'EENVELOPE' && !!recipients));
      const cause = explained(withoutPassword(errorText(error), url), url);
      throw new ChannelFailure(`the mail was not sent: ${cause}`, { isFinal });
    })
    .finally(() => transport.close());
  if (rejected.length === 0) return;

  const refusals: SmtpError[] = rejectedErrors ?? [];
  const again = refusals.flatMap((refusal) => (isPermanent(refusal) ? [] : (refusal.recipient ?? [])));
  const text = `the mail server refused ${rejected.join(', ')}, and took the mail for the others: ${refusals[0]?.response}`;
  throw new ChannelFailure(withoutPassword(text, url), again.length > 0 ? { recipients: again } : { isFinal: true });
}
