import { startReceiver } from '../../../../../testing/receiver';

const TOKEN = 'a-secret-token';

export async function source() {
  const headers = { authorization: `Bearer ${TOKEN}` };
  const send = async (text, gateway, route) => expect((await gateway.post(route, text, headers)).status).toBe(202);
  return { settings: { token: TOKEN }, secrets: [TOKEN], send };
}

export async function target() {
  const receiver = await startReceiver();
  return {
    settings: { url: `${receiver.url}/${TOKEN}`, auth: { bearer: TOKEN } },
    secrets: [TOKEN],
    received: () => receiver.arrivals.map(({ body }) => String(body)),
    stop: () => receiver.stop(),
  };
}
