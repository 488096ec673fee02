import { exec } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { program } from '../../testing/programs';
import { documented } from '../deployment/documented';
import { byKey, itemsOf, traffic } from '../deployment/traffic';
import { ndjson, range, system, until } from '../support/system';

test('a backup that is taken under load, as the docs say, restores waiting work, spilled payloads and dead letters', async () => {
  const route = (path) => ({
    from: [{ http: {} }],
    read: { format: 'ndjson' },
    to: { out: { key: 'k', batch: { count: 500, window: '1h' }, folder: { path } } },
  });
  const site = await system({
    store: { memory: '24MiB', spill: { folder: { path: 'spill' } } },
    routes: { bulky: route('bulky'), steady: route('steady') },
  });
  const shell = (text) =>
    promisify(exec)(`set -e\n${documented('upgrading.md', text)[0]}`, {
      env: {
        PATH: `${dirname(program('valkey-cli'))}:${process.env.PATH}`,
        STORE_URL: site.server.url,
        STORE_DIR: site.server.dir,
        SPILL: site.path('spill'),
        BACKUP: site.path('backup'),
      },
    });
  const spilled = () =>
    fs.readdirSync(site.path('spill'), { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());

  // With no delivery, all of it waits.
  const [gateway, repository] = await Promise.all([site.start('gateway,splitter'), site.start('repository')]);
  const padded = (message) => itemsOf(message).map((item) => ({ ...item, pad: `${item.n} `.repeat(10_000) }));
  const messages = range(20).map(padded);
  for (const body of [...messages.map((items) => ndjson(items)), 'not json\n'])
    await until('room', async () => (await gateway.post('bulky', body)).status === 202);
  await gateway.reaches('bulky', ({ dead, unassigned }) => dead === 1 && unassigned === 0);
  await until('a spilled payload', () => spilled().length > 0);
  const sender = traffic([gateway], 'steady');
  await gateway.reaches('steady', ({ destinations }) => destinations.out.batches > 0);

  await repository.kill('SIGTERM');
  const acceptedBefore = sender.steps;
  await shell('--rdb');
  await sender.stop();

  await gateway.kill();
  await site.server.kill();
  fs.rmSync(site.path('spill'), { recursive: true });
  fs.rmSync(join(site.server.dir, 'appendonlydir'), { recursive: true });
  await shell('appendonly.aof');
  await site.server.restart();
  // The second start reads what the server has made of the snapshot.
  await site.server.restart();

  expect(await site.run('run', '--once')).toMatchObject({ status: 0 });
  const inOrder = (items) => items.toSorted((a, b) => a.n - b.n);
  expect(ndjson(inOrder(site.batches('bulky').flat())) === ndjson(messages.flat())).toBe(true);
  const restored = await site.start('gateway');
  expect(await restored.status('bulky')).toMatchObject({ dead: 1 });
  const { messages: count } = await restored.status('steady');
  expect(count).toBeGreaterThanOrEqual(acceptedBefore);
  expect(byKey(site.batches('steady').flat())).toEqual(byKey(itemsOf(0, count)));

  await restored.post('steady', ndjson(itemsOf(0)), { 'idempotency-key': 'm0' });
  expect(await restored.status('steady')).toMatchObject({ messages: count });
});
