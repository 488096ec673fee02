import { parseConfig } from '#config';
import { shortHash } from '#core';
import { connect, RouteStore } from '#store';
import { startValkey } from '../../testing/valkey';
import { afterwards } from '../support/system';

const log = { info() {}, warn() {}, error() {} };

async function connected() {
  const server = await startValkey();
  afterwards(() => server.stop());
  const connection = connect({ prefix: 'millrace', durability: 'disk', ...server.store }, { log });
  afterwards(() => connection.close());
  return connection;
}

test('a place is known again after the project has moved, and after its path is respelled', async () => {
  const connection = await connected();
  const open = (project, path) => {
    const text = `routes: { r: { from: [{ folder: { path: ${path} } }], to: { d: { folder: { path: /out } } } } }`;
    const [route] = parseConfig(text, `${project}/millrace.yaml`, {}).routes;
    const { places } = new RouteStore(route, { connection, prefix: 'millrace', log });
    return { line: () => places.lineOf(route.from[0]), use: places.useOf(route.from[0]) };
  };

  const line = await open('/old', 'inbox').line();
  expect(line).toBe(shortHash('/old/inbox', 12));
  await open('/old', 'inbox').use.save({ mountPoint: '/mnt' });
  for (const path of ['inbox', './inbox/', '/new/inbox']) {
    expect(await open('/new', path).line()).toBe(line);
    expect(await open('/new', path).use.load()).toEqual({ mountPoint: '/mnt' });
  }
  for (const path of ['other', '/old/inbox']) {
    expect(await open('/new', path).line()).not.toBe(line);
    expect(await open('/new', path).use.load()).toBeUndefined();
  }
});

test('a renamed route knows the places of its old name, also once `replaces` is gone', async () => {
  const parts = { connection: await connected(), prefix: 'millrace', log };
  const text = 'routes: { old: { from: [{ folder: { path: in } }], to: { d: { folder: { path: out } } } } }';
  const [route] = parseConfig(text, '/project/millrace.yaml', {}).routes;
  const [[place], old] = [route.from, new RouteStore(route, parts)];
  await old.places.useOf(place).save({});
  await old.places.noteReads(place, 'once');
  for (const replaced of [[old], []]) {
    const { places } = new RouteStore({ ...route, name: 'new' }, parts, replaced);
    expect([await places.useOf(place).load(), await places.readsOf(place)]).toEqual([{}, 'once']);
  }
});
