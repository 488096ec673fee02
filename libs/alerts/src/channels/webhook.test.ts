import { startForwardProxy, withProxies } from '../../../../testing/forward-proxy';
import { startReceiver } from '../../../../testing/receiver';
import { sendWebhook } from './webhook';

test('goes through the proxy, and names it when it refuses', async () => {
  const [proxy, receiver] = await Promise.all([startForwardProxy({ login: 'me:hush' }), startReceiver()]);
  const address = `me:hush@${proxy.host}`;
  jest.replaceProperty(process, 'env', withProxies({ HTTP_PROXY: address, HTTPS_PROXY: address }));
  const message = { id: 'a1', title: 'Stuck', lines: [], fields: { kind: 'test' } };
  try {
    await sendWebhook(`${receiver.url.replace('127.0.0.1', 'chat.test')}/hook`, message);
    expect(receiver.taken()).toMatchObject([{ text: 'Stuck' }]);
    await expect(sendWebhook('https://chat.invalid/secret', message)).rejects.toMatchObject({
      message: `the webhook could not be reached: the proxy ${proxy.host} of HTTPS_PROXY answered 403 Forbidden for chat.invalid`,
    });
  } finally {
    jest.restoreAllMocks();
    await Promise.all([proxy.stop(), receiver.stop()]);
  }
});
