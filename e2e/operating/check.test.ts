import fs from 'node:fs';
import { system } from '../support/system';

const NOTHING_RUNS = { unaudited: 'no configuration is ever run' };
const refusal = (text) => ({ status: 2, stderr: expect.stringMatching(text) });

test('check and run refuse a route that posts to itself, on the port that they are given', async () => {
  const to = { again: { http: { url: 'http://localhost:7411/in/orders' } } };
  const mill = await system({ routes: { orders: { from: [{ http: {} }], to } } }, NOTHING_RUNS);
  const [elsewhere, checked] = await Promise.all([mill.run('check'), mill.run('check', '--port', '7411')]);
  expect(elsewhere).toMatchObject({ status: 0 });
  expect(checked).toMatchObject(refusal(/millrace.yaml:\d+:\d+: routes.orders.to.again.http .* its own output/));
  expect(await mill.run('run', '--port', '7411')).toMatchObject(refusal(/its own output/));
});

test('check and run refuse two sources on one folder through a link', async () => {
  const from = [{ folder: { path: 'in' } }, { folder: { path: 'link' } }];
  const mill = await system({ routes: { orders: { from, to: { out: { folder: { path: 'out' } } } } } }, NOTHING_RUNS);
  fs.symlinkSync('in', mill.path('link'));
  const results = await Promise.all([mill.run('check'), mill.run('run', '--once')]);
  expect(results).toMatchObject([refusal(/takes the same files/), refusal(/takes the same files/)]);
});
