import { startReceiver } from '../../../../../testing/receiver';
import { secretsOf } from './answer';
import { TokenSource } from './oauth2';

test('takes a grant that starts with a byte order mark', async () => {
  const issuer = await startReceiver(() => ({ body: '\ufeff{"access_token":"granted"}' }));
  const tokens = new TokenSource({ tokenUrl: issuer.url, clientId: 'me', clientSecret: 'hush' }, { timeout: 5000 }, []);
  try {
    expect(await tokens.renew(new AbortController().signal)).toBe('granted');
  } finally {
    await Promise.all([tokens.close(), issuer.stop()]);
  }
});

test('sends params with both ways of presenting the secret, and hides those that may be secret', async () => {
  const issuer = await startReceiver(({ body }) => ({ status: 401, body: decodeURIComponent(String(body)) }));
  const params = { audience: 'https://api.test/a&b', assertion: 'signed-text' };
  const oauth2 = { tokenUrl: issuer.url, clientId: 'me', clientSecret: 'hush', params };
  const target = { url: issuer.url, headers: {}, timeout: 5000, auth: { oauth2 } };
  const tokens = new TokenSource(oauth2, target, secretsOf(target));
  try {
    await expect(tokens.renew(new AbortController().signal)).rejects.toThrow('https://api.test/a&b&assertion=***');
    expect(issuer.arrivals.map(({ body }) => Object.fromEntries(new URLSearchParams(String(body))))).toEqual([
      { grant_type: 'client_credentials', ...params },
      { grant_type: 'client_credentials', ...params, client_id: 'me', client_secret: 'hush' },
    ]);
  } finally {
    await Promise.all([tokens.close(), issuer.stop()]);
  }
});
