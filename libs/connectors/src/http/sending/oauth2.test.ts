import { startReceiver } from '../../../../../testing/receiver';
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
