import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { request } from 'undici';
import { messageId, StoreAwayError } from '#core';
import { until } from '../../../../../testing/until';
import { HttpEndpoint } from './endpoint';
import { sourceSettings } from './settings';

const ID = messageId('orders', '0000000001', 0);
const STORED = { outcome: 'stored', id: ID, isRepeat: false };
const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

/** `append` stands for the store. */
async function serve(settings, { append = async () => STORED, replies } = {}) {
  const messages = [];
  const partition = (options) => ({
    append(offer) {
      messages.push(...offer.messages);
      if (replies) replies.keep = options.reply.secret;
      return append();
    },
  });
  const route = { name: 'orders', backlogItems: 100, replies };
  const endpoint = new HttpEndpoint(sourceSettings.parse(settings), { route, partition, unavailable() {} });
  const responses = [];
  const server = createServer((incoming, response) => {
    responses.push(response);
    endpoint.handle(incoming, response, incoming.url.slice(endpoint.path.length));
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  async function call(path, options) {
    const { statusCode, headers, body } = await request(`http://127.0.0.1:${server.address().port}${path}`, options);
    return { status: statusCode, headers, text: await body.text() };
  }
  const post = (body, headers = {}) => call('/in/orders?sap-client=100', { method: 'POST', body, headers });
  return { messages, responses, call, post, statusOf: async (body, headers) => (await post(body, headers)).status };
}

const basicHeader = (pair, encoding = 'utf8') => ({
  authorization: `Basic ${Buffer.from(pair, encoding).toString('base64')}`,
});

describe('basic', () => {
  const basic = { user: 'sap', password: 'grün:1' };

  test('challenges all but the right user and password, and stores no credentials', async () => {
    const { post, statusOf, messages } = await serve({ basic, public: true });
    const wrong = ['sap:grün', 'SAP:grün:1', 'sap:grün:12', ':'].map((pair) => basicHeader(pair));
    for (const headers of [{}, { authorization: 'Basic' }, { authorization: 'Bearer x' }, ...wrong]) {
      expect(await post('{}', headers)).toMatchObject({
        status: 401,
        headers: { 'www-authenticate': 'Basic realm="orders", charset="UTF-8"' },
      });
    }
    expect(messages).toEqual([]);
    for (const encoding of ['utf8', 'latin1'])
      expect(await statusOf('{}', { ...basicHeader('sap:grün:1', encoding), host: 'gate.test' })).toBe(202);
    expect(messages.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  });

  test('beside a token, either lets a request in', async () => {
    const { statusOf } = await serve({ basic, token: 'right' });
    const tries = [basicHeader('sap:grün:1'), { authorization: 'Bearer right' }, { authorization: 'Bearer no' }, {}];
    expect(await Promise.all(tries.map((headers) => statusOf('{}', headers)))).toEqual([202, 202, 401, 401]);
  });
});

describe('hmac', () => {
  const hmac = { header: 'X-Proof', secret: 'hush' };
  const signed = (body) => ({ 'x-proof': createHmac('sha256', 'hush').update(body).digest('hex') });

  test("takes the example in GitHub's documentation, and stores neither of its signatures", async () => {
    const github = { header: 'X-Hub-Signature-256', secret: "It's a Secret to Everybody", prefix: 'sha256=' };
    const digest = '757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17';
    const { statusOf, messages } = await serve({ hmac: github });
    const send = (value, body = 'Hello, World!') =>
      statusOf(body, { 'x-hub-signature-256': value, 'x-hub-signature': 'sha1=0', 'x-event': 'push', host: 'a.test' });
    for (const wrong of [undefined, '', 'sha256=', digest, `sha512=${digest}`, `sha256=${digest}0`])
      expect(await send(wrong)).toBe(401);
    expect(await send(`sha256=${digest}`, 'Hello, World!\n')).toBe(401);
    expect(messages).toEqual([]);
    expect([await send(`sha256=${digest}`), await send(`sha256=${digest.toUpperCase()}`)]).toEqual([202, 202]);
    expect(Object.keys(messages[0].headers).filter((name) => name.startsWith('x-'))).toEqual(['x-event']);
  });

  test.each([0, 10, 300_000])('covers a body of %i bytes, in base64 and with another hash', async (bytes) => {
    const body = randomBytes(bytes);
    const { statusOf, messages } = await serve({ hmac: { ...hmac, algorithm: 'sha512', encoding: 'base64' } });
    expect(await statusOf(body, signed(body))).toBe(401);
    expect(await statusOf(body, { 'x-proof': createHmac('sha512', 'hush').update(body).digest('base64') })).toBe(202);
    expect(messages.map((message) => [message.body.equals(body), message.headers['x-proof']])).toEqual([
      [true, undefined],
    ]);
  });

  test('covers gzip as it was sent, which is unpacked only afterwards and within maxBytes', async () => {
    const { statusOf, messages } = await serve({ hmac, maxBytes: 200_000 });
    const send = (body, over = body) => statusOf(body, { ...signed(over), 'content-encoding': 'gzip' });
    const [plain, tooLarge] = ['a'.repeat(100_000), gzipSync(Buffer.alloc(300_000))];
    expect([await send(gzipSync(plain), plain), await send(tooLarge, 'x')]).toEqual([401, 401]);
    expect([await send(tooLarge), await send('no gzip'), await send(gzipSync(plain))]).toEqual([413, 400, 202]);
    expect(messages.map(({ body }) => String(body))).toEqual([plain]);
  });

  test('covers a whole form', async () => {
    const form = '--b\r\nContent-Disposition: form-data; name="f"; filename="a.csv"\r\n\r\nx\r\n--b--\r\n';
    const { statusOf, messages } = await serve({ hmac });
    const send = (over) => statusOf(form, { ...signed(over), 'content-type': 'multipart/form-data; boundary=b' });
    expect([await send('x'), await send(form)]).toEqual([401, 202]);
    expect(messages.map(({ name, headers }) => [name, headers['x-proof']])).toEqual([['a.csv', undefined]]);
  });

  test('beside a token, both are needed', async () => {
    const { statusOf } = await serve({ hmac, token: 't' });
    const tries = [signed('{}'), { authorization: 'Bearer t' }, { ...signed('{}'), authorization: 'Bearer t' }];
    expect(await Promise.all(tries.map((headers) => statusOf('{}', headers)))).toEqual([401, 401, 202]);
  });

  test('a reply is fetched with a ticket, and not by its id alone', async () => {
    const replies = { read: async () => ({ keep: replies.keep }) };
    const { post, call } = await serve({ hmac }, { replies });
    const { location } = (await post('{}', { ...signed('{}'), prefer: 'respond-async' })).headers;
    expect([(await call(location)).status, (await call(`/in/orders/${ID}`)).status]).toEqual([202, 404]);
  });
});

describe('answer', () => {
  const answer = { contentType: 'text/xml; charset=utf-8', body: '<ok>grün</ok>' };

  test.each([false, true])('is sent only once the message is stored (repeat: %s)', async (isRepeat) => {
    let confirm;
    const append = () => new Promise((resolve) => (confirm = resolve));
    const { post, responses } = await serve({ answer }, { append });
    const answered = post('<a/>', { 'idempotency-key': 'k' });
    await until('the write', () => confirm !== undefined);
    expect(responses[0].headersSent).toBe(false);
    confirm({ ...STORED, isRepeat });
    expect(await answered).toMatchObject({
      status: 200,
      text: answer.body,
      headers: { 'content-type': answer.contentType, 'millrace-id': ID },
    });
  });

  test.each([
    [429, async () => ({ outcome: 'no room', limit: 'backlog', waitMs: 1 })],
    [422, async () => ({ outcome: 'key in use' })],
    [503, () => Promise.reject(new StoreAwayError('away'))],
  ])('does not replace a %i', async (status, append) => {
    const { post } = await serve({ answer }, { append });
    expect(await post('<a/>')).toMatchObject({ status, headers: { 'content-type': 'application/problem+json' } });
  });

  test.each([
    [200, '0'],
    [204, undefined],
  ])('may be an empty %i', async (wanted, length) => {
    const { status, headers, text } = await (await serve({ answer: { status: wanted } })).post('<a/>');
    expect([status, headers['content-length'], text]).toEqual([wanted, length, '']);
  });
});
