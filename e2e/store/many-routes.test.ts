import { install } from '../../testing/millrace';
import { until } from '../../testing/until';

const NAMES = Array.from({ length: 60 }, (_, at) => `r${at}`);

let installation;
afterEach(() => installation.close());

test('240 queues with work at once are served through fewer than 200 connections', async () => {
  const routeOf = (name) => {
    const to = (folder) => ({ batch: { count: 1 }, folder: { path: `${folder}/${name}` } });
    return [name, { from: [{ http: {} }], to: { a: to('a'), b: to('b') } }];
  };
  installation = await install({ routes: Object.fromEntries(NAMES.map(routeOf)) });
  const millrace = await installation.start();
  const connections = async () =>
    Number(/connected_clients:(\d+)/.exec(await installation.server.call('INFO', 'clients'))[1]);
  expect(await connections()).toBeLessThan(10);

  let peak = 0;
  // In the second round, the first routes have lost their workers to the last.
  for (const round of [1, 2]) {
    await Promise.all(NAMES.map((name) => millrace.post(name, { name, round })));
    await until('every delivery', async () => {
      peak = Math.max(peak, await connections());
      return NAMES.every((name) => ['a', 'b'].every((to) => installation.list(`${to}/${name}`).length === round));
    });
  }
  expect(peak).toBeLessThan(200);
  for (const name of NAMES)
    expect(installation.batches(`b/${name}`)).toEqual([[{ name, round: 1 }], [{ name, round: 2 }]]);
  expect(await millrace.kill('SIGTERM')).toBe(0);
});
