import { audit } from './audit';
import { numbered, outReaches, routeTo, send } from './orders';
import { system } from './system';

test('the check that follows every test notices an item that is lost, or counted wrongly', async () => {
  const routes = { orders: routeTo({ batch: { count: 3 }, folder: { path: 'out' } }) };
  const installation = await system({ routes }, { unaudited: 'It spoils the counters.' });
  const millrace = await installation.start();
  await send(millrace, numbered(3));
  await outReaches(millrace, { delivered: 3 });
  await audit(installation);

  const spoil = (name, value) =>
    installation.server.call(
      'EVAL',
      `local route = cjson.decode(redis.call('GET', KEYS[1])); route.${name} = ${value}
       redis.call('SET', KEYS[1], cjson.encode(route))`,
      1,
      'millrace:{orders}:figures',
    );
  await spoil('items', 4);
  await expect(audit(installation)).rejects.toThrow(/1 items have no end/);
  await spoil('dropped', 1);
  await expect(audit(installation)).rejects.toThrow(/dropped is 1, and the traces show 0/);
});
