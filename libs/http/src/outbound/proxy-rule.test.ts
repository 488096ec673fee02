import { withProxies } from '../../../../testing/forward-proxy';
import { proxyFor } from './proxy-rule';

afterEach(() => jest.restoreAllMocks());

function proxyUnder(variables, url) {
  jest.replaceProperty(process, 'env', withProxies(variables));
  return proxyFor(url);
}

test.each([
  [{}, 'https://a.test', undefined],
  [{ HTTPS_PROXY: 'http://p:1' }, 'https://a.test', 'p:1 of HTTPS_PROXY'],
  [{ HTTPS_PROXY: 'http://p:1' }, 'http://a.test', undefined],
  [{ HTTP_PROXY: 'p:1' }, 'http://a.test', 'p:1 of HTTP_PROXY'],
  [{ HTTP_PROXY: 'p:1' }, 'https://a.test', undefined],
  [{ HTTPS_PROXY: 'p:1', https_proxy: 'q:2/' }, 'https://a.test', 'q:2 of https_proxy'],
  [{ HTTPS_PROXY: 'p:1', https_proxy: '' }, 'https://a.test', 'p:1 of HTTPS_PROXY'],
  [{ http_proxy: 'p:1', no_proxy: 'a.test', NO_PROXY: 'b.test' }, 'http://a.test', undefined],
  [{ HTTP_PROXY: 'p:1' }, 'http://localhost:7400', undefined],
  [{ HTTP_PROXY: 'p:1' }, 'http://127.8.0.1', undefined],
  [{ HTTP_PROXY: 'p:1' }, 'http://[::1]', undefined],
])('with %j, %s goes through %s', (variables, url, proxy) => {
  expect(
    proxyUnder(variables, url)
      ?.refusal(403)
      .message.match(/\S+ of \w+/)[0],
  ).toBe(proxy);
});

test.each([
  ['*', 'a.test', true],
  ['b.test, A.TEST', 'a.test', true],
  ['a.test', 'api.a.test.', true],
  ['.a.test', 'a.test', true],
  ['*.a.test', 'api.a.test', true],
  ['a.test', 'data.test', false],
  ['a.test', 'a.test.other.test', false],
  ['a.test:443', 'a.test', true],
  ['a.test:443', 'a.test:8443', false],
  ['192.0.2.1', '192.0.2.1', true],
  ['2.1', '192.0.2.1', false],
  ['192.0.2.0/25', '192.0.2.127', true],
  ['192.0.2.0/25', '192.0.2.128', false],
  ['192.0.2.0/99,192.0.2.0/,,.', '192.0.2.1', false],
  ['2001:db8:0::1', '[2001:db8::1]', true],
  ['[2001:db8::1]:8443', '[2001:db8::1]:8443', true],
  ['192.0.2.0/24,2001:db8::/32', '[2001:db8::7]', true],
])('NO_PROXY=%s lets %s go direct: %s', (NO_PROXY, host, isDirect) => {
  expect(proxyUnder({ HTTPS_PROXY: 'p:1', NO_PROXY }, `https://${host}`) === undefined).toBe(isDirect);
});

test.each([
  'socks5://u:4711@127.0.0.1:1',
  'http://localhost:4711#x@127.0.0.1:1',
  'http://u:4711 @[',
  'localhost:4711/x@p',
])('%s is refused without being shown', async (HTTPS_PROXY) => {
  const { message } = await proxyUnder({ HTTPS_PROXY }, 'https://a.test')
    .openTunnel(1000)
    .catch((error) => error);
  expect(message).toMatch(/^HTTPS_PROXY must be like/);
  expect(message).not.toContain('4711');
});
