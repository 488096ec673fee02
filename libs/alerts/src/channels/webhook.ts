import { STATUS_CODES } from 'node:http';
import { errorCode } from '#core';
import { openPool, ProxyError, proxyNote, retryAfterMs } from '#http';
import type { Message } from '../message';
import { ChannelFailure, TIMEOUT_MS } from './failure';

const REFUSALS = [400, 413, 422];
const MOST_ANSWER_BYTES = 1024;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Slack's links and mentions are written in `<>`. Its look-alikes also take a bare `@channel`, which a word joiner breaks. */
function asChatText(text: string): string {
  return text.replace(/[&<>]/g, (character) => ENTITIES[character] as string).replaceAll('@', '@\u2060');
}

function bodyOf({ id, title, lines, link, fields }: Message): string {
  const text = [...[title, ...lines].map(asChatText), ...(link ? [link] : [])].join('\n');
  return JSON.stringify({ text, ...fields, link, id, mrkdwn: false, unfurl_links: false, unfurl_media: false });
}

/** An answer may quote the URL, so only a code such as Slack's `no_service` is shown. */
async function codeIn(body: AsyncIterable<Buffer>, url: string): Promise<string> {
  let text = '';
  for await (const chunk of body) if ((text += chunk.toString()).length > MOST_ANSWER_BYTES) break;
  return /^[a-z_]{1,40}$/.test(text) && !url.includes(text) ? `: ${text}` : '';
}

/** Other errors' texts may quote the URL. */
function causeOf(error: unknown): string {
  if (error instanceof ProxyError) return error.message;
  const code = errorCode(error);
  return typeof code === 'string' ? code : 'no answer';
}

export async function sendWebhook(url: string, message: Message): Promise<void> {
  const { origin, pathname, search, username, password } = new URL(url);
  const credentials = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  const headers = {
    'content-type': 'application/json',
    'idempotency-key': message.id,
    ...((username || password) && { authorization: `Basic ${credentials}` }),
  };
  const pool = openPool(origin, { connections: 1, connectTimeoutMs: TIMEOUT_MS });
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const options = { method: 'POST', path: pathname + search, headers, body: bodyOf(message), signal };
    const answer = await pool.request(options).catch((error: unknown) => {
      const cause = signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} s` : causeOf(error);
      throw new ChannelFailure(`the webhook could not be reached: ${cause}`);
    });
    const { statusCode: status } = answer;
    const code = await codeIn(answer.body, url).catch(() => '');
    if (status < 300) return;
    throw new ChannelFailure(
      `the webhook answered ${status} ${STATUS_CODES[status] ?? ''}`.trim() + code + proxyNote(origin),
      {
        isFinal: REFUSALS.includes(status),
        retryAfterMs: retryAfterMs(answer.headers),
      },
    );
  } finally {
    await pool.destroy();
  }
}
