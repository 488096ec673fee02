import { parseConfig } from '#config';
import { shortHash } from '#core';
import { connect, RouteStore } from '#store';
import { startValkey } from '../testing/valkey';
import { afterwards } from './system';

const log = { info() {}, warn() {}, error() {} };

test('a place is known again after the project has moved, and after its path is respelled', async () => {
  const server = await startValkey();
  afterwards(() => server.stop());
  const connection = connect({ prefix: 'millrace', durability: 'disk', ...server.store }, { log });
  afterwards(() => connection.close());
  const open = (project, path) => {
    const text = `routes: { r: { from: [{ folder: { path: ${path} } }], to: { d: { folder: { path: /out } } } } }`;
    const [route] = parseConfig(text, `${project}/millrace.yaml`, {}).routes;
    const { places } = new RouteStore(route, { connection, prefix: 'millrace', log });
    return { line: () => places.lineOf(route.from[0]), use: places.useOf(route.from[0]) };
  };

  const line = await open('/old', 'inbox').line();
  expect(line).toBe(shortHash('/old/inbox', 12));
  await open('/old', 'inbox').use.save({ mounted: true });
  for (const path of ['inbox', './inbox/', '/new/inbox']) {
    expect(await open('/new', path).line()).toBe(line);
    expect(await open('/new', path).use.load()).toEqual({ mounted: true });
  }
  for (const path of ['other', '/old/inbox']) {
    expect(await open('/new', path).line()).not.toBe(line);
    expect(await open('/new', path).use.load()).toBeUndefined();
  }
});
