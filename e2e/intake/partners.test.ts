import { createHmac } from 'node:crypto';
import { makeCertificates } from '../../testing/certificates';
import { startForwardProxy } from '../../testing/forward-proxy';
import { install } from '../../testing/millrace';
import { startReceiver } from '../../testing/receiver';
import { startTlsProxy } from '../../testing/tls-proxy';
import { until } from '../../testing/until';

const ANSWER = { status: 200, contentType: 'text/xml', body: '<Envelope><Body/></Envelope>' };

test('senders sign in their own ways, and receivers and the provider are reached through a proxy', async () => {
  const { ca, server } = makeCertificates();
  const [proxy, front, partner] = await Promise.all([
    startForwardProxy({ login: 'me:proxy-word', tls: server }),
    startTlsProxy(server),
    startReceiver(() => ({
      headers: { 'content-type': 'application/json' },
      body: { issuer: url, authorization_endpoint: `${url}/authorize` },
    })),
  ]);
  const url = front.url.replace('127.0.0.1', 'partner.test');
  front.upstream = () => partner.url;
  const to = { out: { map: { n: 'n', headers: '$message.headers' }, http: { url: `${url}/in` } } };
  const site = await install({
    server: { token: 'admin', oidc: { issuer: url, clientId: 'a', clientSecret: 'b', roles: { viewer: ['all'] } } },
    routes: {
      sap: { from: [{ http: { basic: { user: 'sap', password: 'sap-word' }, token: 'own', answer: ANSWER } }], to },
      shop: { from: [{ http: { hmac: { header: 'X-Proof', secret: 'shop-word', encoding: 'base64' } } }], to },
    },
  });
  try {
    const env = { https_proxy: `https://me:proxy-word@${proxy.host}`, no_proxy: 'other.test', NODE_EXTRA_CA_CERTS: ca };
    const gateway = await site.start(undefined, { env });
    const credentials = btoa('sap:sap-word');
    const signature = createHmac('sha256', 'shop-word').update('{"n": 3}').digest('base64');
    const fromSap = () =>
      gateway.post('sap', { n: 1 }, { authorization: `Basic ${credentials}`, 'idempotency-key': 'k' });

    const [first, repeat] = [await fromSap(), await fromSap()];
    expect([first, repeat]).toMatchObject(Array(2).fill({ status: 200, body: ANSWER.body }));
    expect(repeat.headers.get('millrace-id')).toBe(first.headers.get('millrace-id'));
    site.write('a.json', '{"n":2}');
    const sent = await site.run('send', 'sap', 'a.json', '--url', gateway.url, '--token', 'own');
    expect(sent).toMatchObject({ status: 0, stdout: expect.stringMatching(/^sap-m\S+ {2}a.json\n$/) });
    expect((await gateway.post('shop', '{"n": 4}', { 'x-proof': signature })).status).toBe(401);
    expect((await gateway.post('shop', '{"n": 3}', { 'x-proof': signature })).status).toBe(202);

    await until('three items', () => partner.taken().length >= 3);
    expect(
      partner
        .taken()
        .map(({ n }) => n)
        .sort(),
    ).toEqual([1, 2, 3]);
    for (const secret of [credentials, signature, '-word', btoa('me:proxy-word')])
      expect(JSON.stringify(partner.taken()) + gateway.stderr).not.toContain(secret);

    const signIn = await gateway.call('/auth/start', { method: 'POST', headers: { origin: gateway.url } });
    expect(signIn.body.url).toContain(`${url}/authorize?`);
    expect(new Set(proxy.seen)).toEqual(new Set([`CONNECT ${new URL(url).host}`]));
  } finally {
    await site.close();
    await Promise.all([proxy.stop(), front.stop(), partner.stop()]);
  }
});
