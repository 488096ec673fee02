import { startForwardProxy, withProxies } from '../../../../testing/forward-proxy';
import { startReceiver } from '../../../../testing/receiver';
import { fetchByProxyRule } from './pool';

test('a fetch goes through the proxy, and has its refusal as the cause', async () => {
  const [proxy, receiver] = await Promise.all([
    startForwardProxy(),
    startReceiver(({ body }) => ({ body: String(body) })),
  ]);
  jest.replaceProperty(process, 'env', withProxies({ HTTP_PROXY: proxy.host, HTTPS_PROXY: proxy.host }));
  const echo = async (url) => (await fetchByProxyRule(url, { method: 'POST', body: 'code=1' }, 5000)).text();
  try {
    const url = `${receiver.url.replace('127.0.0.1', 'id.test')}/token`;
    expect([await echo(url), await echo(receiver.url)]).toEqual(['code=1', 'code=1']);
    expect(proxy.seen).toEqual([`POST ${url}`]);
    const { cause } = await echo('https://id.invalid').catch((error) => error);
    expect(cause.message).toContain('answered 403 Forbidden for id.invalid');
  } finally {
    jest.restoreAllMocks();
    await Promise.all([proxy.stop(), receiver.stop()]);
  }
});
