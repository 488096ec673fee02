import { connect } from '../connection/connect';
import { StoredFileNames } from './file-names';

const { until } = require('../../../../testing/until');
const { startValkey } = require('../../../../testing/valkey');

let server, connection, names;
beforeAll(async () => {
  server = await startValkey();
  const log = { info() {}, warn() {}, error() {} };
  connection = connect({ ...server.store, prefix: 'millrace', durability: 'disk' }, { log });
  names = new StoredFileNames(connection, 'millrace');
});
afterAll(async () => {
  await connection.close();
  await server.stop();
});

const entry = (key, holder, more = {}) => ({ key, holder, lifeMs: 600_000, ...more });

test('holders keep their order through repeats, and leave nothing once they are released', async () => {
  const [a, b, c] = ['a', 'b', 'c'].map((holder) => entry('x', holder));
  expect(await names.reserve([a, b])).toEqual([[], ['a']]);
  expect(await names.reserve([c, a, b])).toEqual([['a', 'b'], [], ['a']]);
  await names.release([a]);
  expect(await names.reserve([c])).toEqual([['b']]);
  await names.release([a, b, c]);
  expect(await server.call('KEYS', '*name:x')).toEqual([]);
});

test('a holder that is not renewed gives way', async () => {
  await names.reserve([entry('y', 'gone', { lifeMs: 50 })]);
  await until('an empty queue', async () => (await names.reserve([entry('y', 'next')]))[0].length === 0);
  expect(await names.reserve([entry('y', 'last')])).toEqual([['next']]);
});

test('a file is taken to be known once fingerprints of its time have been dropped', async () => {
  const earlierMs = Date.now() - 1000;
  await names.reserve([entry('z', 'a', { fingerprint: 'known' })]);
  expect([await names.remembers('known', earlierMs), await names.remembers('other', earlierMs)]).toEqual([true, false]);
  await names.release(Array.from({ length: 20_000 }, (_, at) => entry('z', 'a', { fingerprint: `f${at}` })));
  expect(await names.remembers('other', earlierMs)).toBe(true);
  expect(await names.remembers('other', Date.now() + 1000)).toBe(false);
  expect(await server.call('ZCARD', 'millrace:{_file-names}:fingerprints')).toBe(20_000);
});
