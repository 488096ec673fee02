import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { FatalError } from '#core';
import { parseCommandLine } from '../options';
import { positiveNumber } from '../remote/actions';
import { at, Client, problemText, remoteOptions, UnreachableError } from '../remote/client';
import { readInput } from '../remote/input';
import { asText, counted, drawProgress } from '../terminal';

/** How often a file is tried while the gateway or its store is away. A limit is waited out for as long as it lasts. */
const TRIES = 30;
const RETRY_MS = 1000;
/** No other file would fare better. */
const FINAL_STATUSES = [401, 403, 404, 405];

const usage = {
  name: 'send',
  description:
    'Posts each file to a route as one message, in the order given, and prints its id. - is standard input.\nIt waits when the route is at a limit, and its own retries never make a second message.',
  operands: ['ROUTE', 'FILE...'],
  options: {
    ...remoteOptions,
    token: { ...remoteOptions.token, description: "The token of the route's http source" },
    concurrency: { description: 'Files at once. More than one gives up their order', value: 'N', default: '1' },
  },
  examples: ['millrace send orders today/*.csv', 'millrace send orders - < order.json'],
} as const;

type Outcome = { id: string } | { reply: string } | { error: string };

class Sending {
  done = 0;
  failed = 0;
  private reached = false;

  constructor(
    private readonly client: Client,
    private readonly route: string,
    private readonly total: number,
    private readonly json: boolean,
  ) {}

  async send(file: string): Promise<void> {
    const outcome = await readInput(file).then(
      (body) => this.post(body),
      (error: Error): Outcome => ({ error: error.message }),
    );
    this.done++;
    if ('error' in outcome) this.failed++;
    drawProgress('');
    if (this.json) {
      // A reply goes in as it came, so that its numbers stay exact.
      const line =
        'reply' in outcome
          ? `{"file":${JSON.stringify(file)},"reply":${outcome.reply.replace(/[\t\r\n]/g, ' ')}}`
          : JSON.stringify({ file, ...outcome });
      console.log(asText(line));
    } else if ('error' in outcome) console.error(asText(`${file}: ${outcome.error}`));
    else console.log(asText('id' in outcome ? `${outcome.id}  ${file}` : outcome.reply));
    this.progress();
  }

  private progress(note = ''): void {
    drawProgress(`${this.done.toLocaleString('en')} of ${counted(this.total, 'file')}${note}`);
  }

  private async post(body: Buffer): Promise<Outcome> {
    const request = { method: 'POST', body, headers: { 'idempotency-key': randomUUID() } };
    for (let tries = 1; ;) {
      let waitMs = RETRY_MS;
      try {
        const response = await this.client.fetch(at`/in/${this.route}`, request);
        const { status, headers } = response;
        this.reached = true;
        if (headers.get('millrace-state') === 'accepted') {
          await response.body?.cancel();
          return { id: String(headers.get('millrace-id')) };
        }
        if (status === 202) return { id: ((await response.json()) as { id: string }).id };
        if (status === 200) return { reply: await response.text() };
        const error = await problemText(response);
        if (FINAL_STATUSES.includes(status)) throw new FatalError(error);
        if (status === 503) throw new UnreachableError(error);
        if (status !== 429) return { error };
        waitMs = Number(headers.get('retry-after')) * 1000 || RETRY_MS;
      } catch (error) {
        if (!(error instanceof UnreachableError) || !this.reached || tries++ === TRIES) throw error;
      }
      this.progress(', waiting for the route');
      await sleep(waitMs);
    }
  }
}

export async function main(args: string[]): Promise<number> {
  const {
    options,
    operands: [route = '', ...files],
  } = parseCommandLine(usage, args);
  const sending = new Sending(new Client(options), route, files.length, options.json);
  const waiting = files.values();
  const lanes = Math.min(files.length, positiveNumber('concurrency', options.concurrency));
  try {
    await Promise.all(
      Array.from({ length: lanes }, async () => {
        for (const file of waiting) await sending.send(file);
      }),
    );
  } finally {
    drawProgress('');
    const sent = sending.done - sending.failed;
    if (files.length > 1) console.error(`Sent ${sent.toLocaleString('en')} of ${counted(files.length, 'file')}.`);
  }
  return sending.failed > 0 ? 1 : 0;
}
