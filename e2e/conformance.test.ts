// What every transport must do, in real processes. `log` is the example in testing/example-parts.
import { connectors } from '#connectors';
import { fixtures } from '../libs/connectors/src/testing/fixtures';
import log from '../testing/example-parts/transport-fixture';
import { withExampleParts } from './support/example-parts';
import { afterwards, range } from './support/system';

const kindsWith = (...uses) => [
  ...connectors.filter((connector) => uses.some((use) => connector[use])).map(({ kind }) => [kind, fixtures[kind]]),
  ['log', log],
];

async function placeAsEnd(start, use) {
  const server = await start();
  const place = server.place();
  const { kind, ...settings } = place.settings;
  let sent = 0;
  return {
    settings: use === 'source' ? { ...settings, settle: '0s', every: '50ms' } : settings,
    secrets: [settings.password ?? settings.privateKey].filter(Boolean),
    async send(text) {
      await place.put(`${String(++sent).padStart(3, '0')}.json`, text);
      await place.put(`${String(sent).padStart(3, '0')}.json.done`, '');
    },
    async received() {
      const names = (await place.names()).filter((name) => !name.startsWith('.'));
      return Promise.all(names.map(async (name) => String(await place.get(name))));
    },
    stop: server.stop,
  };
}

async function endOf(kind, fixture, use) {
  const end = await (fixture.places ? placeAsEnd(fixture.places[kind], use) : fixture[use]());
  if (fixture.places && use === 'source') end.settings.marker = '.done';
  afterwards(() => end.stop?.());
  return end;
}

async function expectNoSecret(millrace, { secrets }) {
  const { status, body } = await millrace.call('/api/routes/r/description');
  expect(status).toBe(200);
  expect(secrets.filter((secret) => (JSON.stringify(body) + millrace.stderr).includes(secret))).toEqual([]);
  return body;
}

test.each(kindsWith('push', 'mailbox'))(
  'a %s source gives each message once, through a kill and beside a replica',
  async (kind, fixture) => {
    const source = await endOf(kind, fixture, 'source');
    const to = { out: { folder: { path: 'out' } } };
    const site = await withExampleParts({ routes: { r: { from: [{ [kind]: source.settings }], to } } });
    const first = await site.start();
    for (const n of range(10)) await source.send(JSON.stringify({ n }), first, 'r');
    await first.reaches('r', ({ messages }) => messages > 0);
    await first.kill();

    const [second] = await Promise.all([site.start(), site.start()]);
    for (const n of range(10, 10)) await source.send(JSON.stringify({ n }), second, 'r');
    const status = await second.reaches('r', ({ destinations }) => destinations.out.delivered >= 20);
    expect(status).toMatchObject({ messages: 20, dead: 0 });
    const numbers = site.batches('out').map(([{ n }]) => n);
    expect(numbers.toSorted((a, b) => a - b)).toEqual(range(20));
    expect((await expectNoSecret(second, source)).sources).toMatchObject([{ kind, polled: !!fixture.places }]);
  },
);

test.each(kindsWith('target'))(
  'a %s target gets each item once and in order, a large one too',
  async (kind, fixture) => {
    const target = await endOf(kind, fixture, 'target');
    const site = await withExampleParts({
      routes: { r: { from: [{ http: {} }], to: { out: { [kind]: target.settings } } } },
    });
    const millrace = await site.start();
    await millrace.post(
      'r',
      range(10).map((n) => ({ n, text: 'x'.repeat(n === 5 ? 3_000_000 : 1) })),
    );
    await millrace.reaches('r', ({ destinations }) => destinations.out.delivered === 10);
    expect((await target.received()).map((text) => JSON.parse(text).n)).toEqual(range(10));
    expect((await expectNoSecret(millrace, target)).destinations).toMatchObject([{ kind }]);
  },
);

test("a transport's settings are checked, and its failures show in the route's status", async () => {
  const route = (settings) => ({
    routes: { r: { from: [{ log: settings }], to: { out: { folder: { path: 'out' } } } } },
  });
  const site = await withExampleParts(route({ fiel: 'in.log' }));
  expect(await site.run('check')).toMatchObject({ status: 2, stderr: expect.stringContaining('Did you mean file?') });

  site.configure(route({ file: 'in.log' }));
  const millrace = await site.start();
  const { problems } = await millrace.reaches('r', ({ problems }) => problems.length > 0);
  expect(problems).toMatchObject([{ subject: 'source log-1', error: expect.stringContaining('ENOENT') }]);
  site.write('in.log', '{"n":1}\n');
  await millrace.reaches('r', ({ problems, items }) => problems.length === 0 && items === 1);
});
