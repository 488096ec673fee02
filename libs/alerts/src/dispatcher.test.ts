import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { startReceiver } from '../../../testing/receiver';
import { Dispatcher } from './dispatcher';

const alert = { route: 'r', id: 'dead', kind: 'dead', label: 'Dead letters', what: '1', since: '2027-01-04T06:00:00Z' };
const notice = { id: 'n1', kind: 'dead', isOver: false, alerts: [alert], count: 1, routes: ['r'] };

function dispatcherFor(channel) {
  const logged = [];
  const write = (_, text) => logged.push(text);
  const log = { info: write, warn: write, error: write };
  return Object.assign(new Dispatcher(new Map([['c', channel]]), undefined, log), { logged });
}

/** For answers that Mailpit cannot be made to give. `answer` gets each command, and gives nothing to accept it. */
async function withSmtp(answer, use) {
  const server = createServer((socket) => {
    let inData = false;
    socket.on('error', () => undefined).write('220 test\r\n');
    createInterface({ input: socket }).on('line', (line) => {
      if (inData && line !== '.') return;
      inData = line === 'DATA';
      const usual = inData ? '354 go on' : line.startsWith('EHLO') ? '250-test\r\n250 AUTH PLAIN' : '250 ok';
      socket.write(`${answer(line) ?? usual}\r\n`);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await use(`127.0.0.1:${server.address().port}`).finally(() => server.close());
}

test('a webhook is tried again no sooner than it asks, and not if it refuses the message itself', async () => {
  const hook = await startReceiver(() => ({ status: 429, headers: { 'retry-after': '90' } }));
  const dispatcher = dispatcherFor({ webhook: hook.url });
  try {
    expect(dispatcher.retryMs(1, await dispatcher.attempt('c', notice))).toBe(90_000);
    const headers = { date: 'Mon, 04 Jan 2027 06:00:00 GMT', 'retry-after': 'Mon, 04 Jan 2027 06:02:00 GMT' };
    hook.answer = () => ({ status: 503, headers });
    expect(dispatcher.retryMs(1, await dispatcher.attempt('c', notice))).toBe(120_000);
    hook.answer = () => 404;
    const failure = await dispatcher.attempt('c', notice);
    expect([1, 3, 2000].map((failures) => dispatcher.retryMs(failures, failure))).toEqual([1000, 4000, 60_000]);
    hook.answer = () => 400;
    expect((await dispatcher.attempt('c', notice)).details.isFinal).toBe(true);
    expect(dispatcher.logged.at(-1)).toBe(
      'An alert to c failed, and is not retried: the webhook answered 400 Bad Request',
    );
  } finally {
    await hook.stop();
  }
});

test('a mail is sent again only to those who were refused for now', async () => {
  const [refusals, asked] = [{ busy: '451 later', gone: '550 unknown' }, []];
  const answer = (line) => {
    const name = /^RCPT TO:<(\w+)/.exec(line)?.[1];
    return name && (asked.push(name), refusals[name]);
  };
  await withSmtp(answer, async (address) => {
    const to = ['ann', 'busy', 'gone'].map((name) => `${name}@example.com`);
    const dispatcher = dispatcherFor({ mail: { url: `smtp://${address}`, from: 'm@example.com', to } });
    const { recipients } = (await dispatcher.attempt('c', notice)).details;
    delete refusals.busy;
    expect(await dispatcher.attempt('c', { ...notice, recipients })).toBeUndefined();
    expect(asked).toEqual(['ann', 'busy', 'gone', 'busy']);
  });
});

test('a password that the mail server quotes back is not logged', async () => {
  await withSmtp(
    (line) => (line.startsWith('AUTH') ? `535 ${line} has s3cret` : undefined),
    async (address) => {
      const mail = { url: `smtp://ann:s3cret@${address}`, from: 'm@example.com', to: ['a@example.com'] };
      const dispatcher = dispatcherFor({ mail });
      await dispatcher.attempt('c', notice);
      expect(dispatcher.logged).toEqual([expect.stringMatching(/535 AUTH PLAIN \*\*\* has \*\*\*$/)]);
    },
  );
});
