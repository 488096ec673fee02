import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import * as https from 'node:https';
import * as net from 'node:net';
import { makeCertificates } from '../../../../../testing/certificates';
import { startForwardProxy, withProxies } from '../../../../../testing/forward-proxy';
import { startReceiver } from '../../../../../testing/receiver';
import { createHttpSender } from './sender';
import { targetSettings } from './settings';

const LOGIN = 'me:p@ss/word';
const WRITTEN_LOGIN = 'me:p%40ss%2Fword';
let proxy;
let cleanups;

function useProxy(address) {
  jest.replaceProperty(process, 'env', withProxies({ HTTP_PROXY: address, HTTPS_PROXY: address }));
}

beforeEach(async () => {
  proxy = await startForwardProxy({ login: LOGIN });
  cleanups = [proxy.stop];
  useProxy(`http://${WRITTEN_LOGIN}@${proxy.host}`);
});

afterEach(async () => {
  jest.restoreAllMocks();
  for (const cleanup of cleanups.reverse()) await cleanup();
});

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanups.push(() => server.close());
  return server.address().port;
}

async function send(settings, bodies = [Buffer.from('{}')]) {
  const sender = createHttpSender(targetSettings.parse(settings), { concurrency: 1 });
  cleanups.push(() => sender.close());
  const deliveries = bodies.map((body) => ({ id: 'b1', key: '', count: 1, contentType: 'text/plain', body }));
  const sending = { mayGoOn: () => true, onSent() {}, signal: new AbortController().signal };
  return (await sender.send(deliveries, sending)).at(-1);
}

test('plain requests and their token call are forwarded, and loopback goes direct', async () => {
  const receiver = await startReceiver(() => ({ body: { access_token: 'granted' } }));
  cleanups.push(receiver.stop);
  const url = receiver.url.replace('127.0.0.1', 'partner.test');
  const auth = { oauth2: { tokenUrl: `${url}/token`, clientId: 'a', clientSecret: 'hush' } };
  const large = Buffer.alloc(600_000, 'x');
  expect(await send({ url: `${url}/in?a=1`, auth }, [large])).toMatchObject({ kind: 'delivered' });
  expect(await send({ url: receiver.url })).toMatchObject({ kind: 'delivered' });
  expect(proxy.seen).toEqual([`POST ${url}/token`, `POST ${url}/in?a=1`]);
  const [, { headers, body }, direct] = receiver.arrivals;
  expect(headers).toMatchObject({ host: new URL(url).host, authorization: 'Bearer granted' });
  expect([body.equals(large), direct.headers['proxy-authorization']]).toEqual([true, undefined]);
});

test("a tunnel is kept open, and the destination's authority, certificate and name hold in it", async () => {
  const { ca, server, client } = makeCertificates();
  const [trusted, cert, key] = [ca, server.cert, server.key].map((file) => readFileSync(file));
  const arrivals = [];
  const port = await listen(
    https.createServer({ ca: trusted, cert, key, requestCert: true }, ({ socket, headers }, response) => {
      arrivals.push([socket.getPeerCertificate().subject.CN, headers['proxy-authorization']]);
      response.end();
    }),
  );
  const [url, tls] = [`https://partner.test:${port}`, { ca, ...client }];
  expect(await send({ url, tls }, [Buffer.from('1'), Buffer.from('2')])).toMatchObject({ kind: 'delivered' });
  expect(proxy.seen).toEqual([`CONNECT partner.test:${port}`]);
  expect((await send({ url, tls: client })).answer).toMatch(/certificate/);
  expect((await send({ url: `https://other.test:${port}`, tls })).answer).toMatch(/altnames/);
  expect(arrivals).toEqual([
    ['client', undefined],
    ['client', undefined],
  ]);
});

test.each(['http', 'https'])('a wrong password fails an %s request, whatever statuses it accepts', async (scheme) => {
  useProxy(`me:wrong-word@${proxy.host}`);
  expect(await send({ url: `${scheme}://partner.test`, accept: [407] })).toEqual({
    kind: 'failed',
    answer:
      `the proxy ${proxy.host} of ${scheme.toUpperCase()}_PROXY answered 407 Proxy Authentication Required for ` +
      `partner.test. Check the user and password in ${scheme.toUpperCase()}_PROXY`,
  });
});

test('a refusal names the proxy, without the credentials that its page quotes', async () => {
  expect((await send({ url: 'http://partner.invalid' })).answer).toBe(
    `403 Forbidden: Denied: Basic *** (through the proxy ${proxy.host})`,
  );
  expect(await send({ url: 'https://partner.invalid', refuse: [403] })).toEqual({
    kind: 'failed',
    answer: `the proxy ${proxy.host} of HTTPS_PROXY answered 403 Forbidden for partner.invalid`,
  });
});

test('a proxy that hangs up or is down is named', async () => {
  const server = net.createServer((socket) => socket.destroy());
  useProxy(`${WRITTEN_LOGIN}@127.0.0.1:${await listen(server)}`);
  const named = /^the proxy 127.0.0.1:\d+ of HTTPS?_PROXY gave no connection to partner.test: /;
  expect((await send({ url: 'https://partner.test' })).answer).toMatch(named);
  await once(server.close(), 'close');
  expect((await send({ url: 'http://partner.test' })).answer).toMatch(named);
});
