import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import fc from 'fast-check';
import { wrappers } from '#formats';
import { makeCertificates } from '../../../../../testing/certificates';
import { createHttpSender } from './sender';

const MIB = 1024 * 1024;
let cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
  cleanups = [];
});

async function listen(handler, tls?) {
  const server = tls ? https.createServer(tls, handler) : http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanups.push(() => server.close().closeAllConnections());
  return { server, url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}` };
}

/** Reads each request whole before it answers. */
async function receiver(answer = (response) => response.end(), tls?) {
  const requests = [];
  const listening = await listen((request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const { method, url, headers, socket } = request;
      requests.push({ method, url, headers, port: socket.remotePort, body: Buffer.concat(chunks) });
      answer(response, requests.at(-1), requests.length);
    });
  }, tls);
  return { ...listening, requests };
}

function senderTo(url, settings = {}) {
  const target = {
    kind: 'http',
    url,
    method: 'POST',
    headers: {},
    timeout: 20_000,
    accept: [],
    refuse: [],
    maxResponseBytes: MIB,
  };
  const sender = createHttpSender({ ...target, ...settings }, { concurrency: 4 });
  cleanups.push(() => sender.close());
  const many = (deliveries, sending = {}) =>
    sender.send(
      deliveries.map((fields) => ({
        id: 'b1',
        key: '',
        count: 1,
        contentType: 'application/json',
        body: Buffer.from('{}'),
        ...fields,
      })),
      { mayGoOn: () => true, onSent() {}, signal: new AbortController().signal, ...sending },
    );
  return { many, one: async (fields = {}, sending = {}) => (await many([fields], sending))[0] };
}

const stream = (mebibytes) =>
  async function* () {
    for (let n = 0; n < mebibytes; n++) yield Buffer.alloc(MIB, n);
  };

describe('a request', () => {
  test('carries the headers of the contract, and gives back the response', async () => {
    const { url, requests } = await receiver((response) => response.writeHead(201).end('[1]'));
    const sender = senderTo(`${url}/in?v=1`, { method: 'PUT', headers: { 'X-Plant': '0001' } });
    const outcome = await sender.one({ key: 'Köln\r\nX: 1', count: 7, wrapper: wrappers[0] });
    expect(outcome).toEqual({ kind: 'delivered', answer: '201 Created', response: Buffer.from('[1]') });
    expect(requests).toMatchObject([{ method: 'PUT', url: '/in?v=1', body: Buffer.from('{}') }]);
    expect(requests[0].headers).toMatchObject({
      'idempotency-key': 'b1',
      'millrace-key': 'K%C3%B6ln%0D%0AX%3A%201',
      'millrace-count': '7',
      'content-type': 'application/json',
      'content-encoding': 'gzip',
      'content-length': '2',
      'x-plant': '0001',
    });
  });

  test('takes a configured Content-Type, and has no body as a GET', async () => {
    const { url, requests } = await receiver();
    await senderTo(url, { headers: { 'Content-Type': 'text/xml' } }).one();
    await senderTo(url, { method: 'GET' }).one();
    expect(requests.map(({ headers, body }) => [headers['content-type'], body.length])).toEqual([
      ['text/xml', 2],
      [undefined, 0],
    ]);
  });

  test('brings any params to the receiver unchanged', async () => {
    const { url, requests } = await receiver();
    const sender = senderTo(`${url}/a/x{id}/b?q={id}&z=1`, { params: { id: 'id' } });
    const values = fc.oneof(fc.string(), fc.string({ unit: 'grapheme' }), fc.constant('/../{id}?a=b#$&'));
    const property = fc.asyncProperty(values, async (id) => {
      await sender.one({ params: { id } });
      const seen = new URL(requests.at(-1).url, url);
      expect(seen.pathname.split('/').map(decodeURIComponent)).toEqual(['', 'a', `x${id}`, 'b']);
      expect([...seen.searchParams]).toEqual([
        ['q', id],
        ['z', '1'],
      ]);
    });
    await fc.assert(property, { seed: 1 });
  });

  test.each(['..', '.', '', '\ud800'])('is refused unsent when a path segment would be %j', async (id) => {
    const { url, requests } = await receiver();
    const outcome = await senderTo(`${url}/orders/{id}`, { params: { id: 'id' } }).one({ params: { id } });
    expect(outcome).toEqual({ kind: 'refused', answer: expect.stringContaining('id') });
    expect(requests).toEqual([]);
  });

  test.each([
    [3 * MIB, String(3 * MIB)],
    [undefined, undefined],
  ])('streams a body of size %s', async (sizeBytes, length) => {
    const { url, requests } = await receiver();
    expect(await senderTo(url).one({ body: stream(3), sizeBytes })).toMatchObject({ kind: 'delivered' });
    expect(requests[0].headers['content-length']).toBe(length);
    expect(requests[0].body.equals(Buffer.concat([0, 1, 2].map((n) => Buffer.alloc(MIB, n))))).toBe(true);
  });

  test('never looks complete when its body breaks off', async () => {
    const { url, requests } = await receiver();
    async function* body() {
      yield Buffer.alloc(MIB);
      throw new Error('the store is away');
    }
    expect(await senderTo(url).one({ body })).toEqual({ kind: 'failed', answer: 'the store is away' });
    expect(requests).toEqual([]);
  });
});

describe('several deliveries', () => {
  test('go in order, up to the first that is not delivered', async () => {
    const { url, requests } = await receiver((response, _, n) => response.writeHead(n === 3 ? 500 : 200).end());
    let sent = 0;
    const outcomes = await senderTo(url).many(
      [...'abcd'].map((id) => ({ id })),
      { onSent: () => sent++ },
    );
    expect(outcomes.map(({ kind }) => kind)).toEqual(['delivered', 'delivered', 'failed']);
    expect(requests.map(({ headers }) => headers['idempotency-key'])).toEqual([...'abc']);
    expect(sent).toBe(3);
  });

  test('share kept-alive connections', async () => {
    const { url, requests } = await receiver();
    expect(await senderTo(url).many(Array(50).fill({}))).toHaveLength(50);
    expect(new Set(requests.map(({ port }) => port)).size).toBeLessThanOrEqual(4);
  });

  test('stop after the first when they may not go on', async () => {
    const { url } = await receiver();
    expect(await senderTo(url).many([{}, {}], { mayGoOn: () => false })).toHaveLength(1);
  });
});

describe('an outcome', () => {
  test.each([
    ...[200, 202, 204].map((status) => [status, 'delivered']),
    ...[400, 413, 422].map((status) => [status, 'refused']),
    ...[301, 307, 401, 404, 409, 429, 500, 503].map((status) => [status, 'failed']),
  ])('of %d is %s', async (status, kind) => {
    const { url, requests } = await receiver((response) => response.writeHead(status, { location: '/other' }).end());
    expect(await senderTo(url).one()).toMatchObject({ kind, answer: expect.stringMatching(`^${status} `) });
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['7', 7000],
    ['0.5', 500],
    ['Wed, 21 Oct 2015 07:28:30 GMT', 30_000],
    ['Wed Oct 21 07:28:30 2015', 30_000],
    ['Wed, 21 Oct 2015 07:00:00 GMT', 0],
    ['99999999999', 3_600_000],
    ['-1', undefined],
    ['soon', undefined],
  ])('reads Retry-After: %s', async (value, expected) => {
    const headers = { 'retry-after': value, date: 'Wed, 21 Oct 2015 07:28:00 GMT' };
    const { url } = await receiver((response) => response.writeHead(429, headers).end());
    expect((await senderTo(url).one()).retryAfterMs).toBe(expected);
  });

  test('is a failure when nobody listens', async () => {
    const { url, server } = await receiver();
    await once(server.close(), 'close');
    expect(await senderTo(url).one()).toEqual({ kind: 'failed', answer: expect.stringContaining('ECONNREFUSED') });
  });

  test.each([
    ['too large', (response) => response.end(Buffer.alloc(MIB + 1))],
    ['cut short', (response) => response.writeHead(200, { 'content-length': 9 }).write('[1', () => response.destroy())],
  ])('is delivered, with no response, when that is %s', async (_, answer) => {
    const { url } = await receiver(answer);
    expect(await senderTo(url).one()).toEqual({ kind: 'delivered', answer: expect.stringContaining('was not read') });
  });

  test.each([
    [200, 'failed'],
    [413, 'refused'],
  ])('of %d before the body is read is %s', async (status, kind) => {
    const { url } = await listen((_, response) => response.writeHead(status).end());
    expect(await senderTo(url).one({ body: stream(200), sizeBytes: 200 * MIB })).toMatchObject({ kind });
  });

  test('quotes a short, printable part of an error, without secrets', async () => {
    const { url } = await receiver((response, { url, headers }) => {
      const echo = JSON.stringify([url, headers.authorization, headers['x-api-key'], 'pa"ss/word', 'query-secret']);
      response.writeHead(400).end(`no\r\nplant\x1b\0 ${echo}${'x'.repeat(MIB)}`);
    });
    const settings = {
      headers: { 'X-Api-Key': 'header-secret' },
      auth: { basic: { user: 'u', password: 'pa"ss/word' } },
    };
    const { answer } = await senderTo(`${url}/in?sig=query-secret`, settings).one();
    expect(answer).toMatch(/^400 Bad Request: no plant \["\/in\?\*\*\*","Basic \*\*\*"(,"\*\*\*"){3}\]x{1,300}…$/);
  });

  test("leaves out a token in the path and a cookie's value where they are quoted alone", async () => {
    const { url } = await receiver((response) =>
      response.writeHead(401).end('webhooks: no T0k3n9x, sid c00kie, or plain'),
    );
    const sender = senderTo(`${url}/webhooks/T0k3n9x`, { headers: { cookie: 'sid=c00kie; b="plain"' } });
    expect((await sender.one()).answer).toBe('401 Unauthorized: webhooks: no ***, sid ***, or ***');
  });
});

describe('the timeout', () => {
  test('ends a request that gets no answer, and a response that trickles', async () => {
    const silent = await receiver(() => {});
    expect(await senderTo(silent.url, { timeout: 100 }).one()).toEqual({
      kind: 'failed',
      answer: 'timed out after 100 ms',
    });
    const trickling = await receiver((response) => {
      const timer = setInterval(() => response.write('.'), 10);
      response.on('close', () => clearInterval(timer));
    });
    expect((await senderTo(trickling.url, { timeout: 700 }).one()).answer).toContain('timed out');
  });

  test('spares a large body that keeps moving', async () => {
    const { url } = await receiver();
    jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] });
    cleanups.push(() => jest.useRealTimers());
    async function* body() {
      for (let n = 0; n < 15; n++) {
        jest.advanceTimersByTime(900);
        yield Buffer.alloc(MIB / 2);
      }
    }
    expect(await senderTo(url, { timeout: 1000 }).one({ body })).toMatchObject({ kind: 'delivered' });
  });

  test('need not be waited for after an abort', async () => {
    const controller = new AbortController();
    const { url, requests } = await receiver(() => controller.abort());
    const sender = senderTo(url, { timeout: 600_000 });
    expect(await sender.one({}, { signal: controller.signal })).toMatchObject({ kind: 'failed' });
    expect(await sender.one({}, { signal: controller.signal })).toMatchObject({ kind: 'failed' });
    expect(requests).toHaveLength(1);
  });
});

describe('authentication', () => {
  const grant = (fields) => (response, _, n) => response.end(JSON.stringify({ access_token: `token-${n}`, ...fields }));
  const oauth2 = ({ url }) => ({
    auth: { oauth2: { tokenUrl: url, clientId: 'me', clientSecret: 'hush', scope: 'a b' } },
  });
  const used = ({ requests }) => requests.map(({ headers }) => headers.authorization);

  test('can be basic or bearer', async () => {
    const api = await receiver();
    await senderTo(api.url, { auth: { basic: { user: 'Aladdin', password: 'open sesame' } } }).one();
    await senderTo(api.url, { auth: { bearer: 'abc' } }).one();
    expect(used(api)).toEqual(['Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==', 'Bearer abc']);
  });

  test('shares one OAuth2 token, and renews it once after 401s', async () => {
    const issuer = await receiver(grant({ expires_in: 3600 }));
    const api = await receiver((response, { headers: { authorization } }) =>
      response.writeHead(authorization === 'Bearer token-1' ? 401 : 200).end(authorization),
    );
    const sender = senderTo(api.url, oauth2(issuer));
    const round = async () =>
      new Set((await Promise.all([1, 2, 3, 4].map(() => sender.one()))).map(({ answer }) => answer));
    expect(await round()).toEqual(new Set(['401 Unauthorized: Bearer ***']));
    expect(await round()).toEqual(new Set(['200 OK']));
    await round();
    expect(used(issuer)).toEqual(['Basic bWU6aHVzaA==', 'Basic bWU6aHVzaA==']);
    expect(String(issuer.requests[0].body)).toBe('grant_type=client_credentials&scope=a+b');
  });

  test('renews a token before it expires', async () => {
    const [issuer, api] = [await receiver(grant({ expires_in: '3600' })), await receiver()];
    const sender = senderTo(api.url, oauth2(issuer));
    await sender.one();
    const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_550_000);
    cleanups.push(() => clock.mockRestore());
    await sender.one();
    expect(used(api)).toEqual(['Bearer token-1', 'Bearer token-2']);
  });

  test('puts the secret in the form for a service that wants it there', async () => {
    const issuer = await receiver((response, request, n) =>
      request.body.includes('client_secret=hush') ? grant({})(response, request, n) : response.writeHead(401).end(),
    );
    expect(await senderTo((await receiver()).url, oauth2(issuer)).one()).toMatchObject({ kind: 'delivered' });
  });

  test("takes the token service's 400 for an outage, not a refusal of the items", async () => {
    const issuer = await receiver((response) => response.writeHead(400).end('invalid_client hush'));
    expect(await senderTo((await receiver()).url, oauth2(issuer)).one()).toEqual({
      kind: 'failed',
      answer: expect.stringMatching(/^No OAuth2 token from .*400 Bad Request: invalid_client \*\*\*$/),
    });
  });

  test('trusts a private authority only when told to, and shows a client certificate', async () => {
    const { ca, server, client } = makeCertificates();
    const [caPem, cert, key] = [ca, server.cert, server.key].map((file) => readFileSync(file));
    const { url, requests } = await receiver(undefined, { ca: caPem, cert, key, requestCert: true });
    expect(await senderTo(url).one()).toEqual({ kind: 'failed', answer: expect.stringContaining('certificate') });
    expect(await senderTo(url, { tls: { ca } }).one()).toMatchObject({ kind: 'failed' });
    expect(await senderTo(url, { tls: { ca: `${ca}.gone` } }).one()).toEqual({
      kind: 'failed',
      answer: expect.stringContaining('ENOENT'),
    });
    expect(await senderTo(url, { tls: { ca, ...client } }).one()).toMatchObject({ kind: 'delivered' });
    expect(requests).toHaveLength(1);
  });
});
