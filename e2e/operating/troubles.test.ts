import fs from 'node:fs';
import { hostname } from 'node:os';
import { z } from 'zod';
import * as schemas from '../../apps/gateway/src/api/schemas';
import { launchBrowser, openPage } from '../../testing/browser';
import { numbered, routeTo, send } from '../support/orders';
import { KINDS, place, QUICK } from '../support/places';
import { afterwards, ndjson, receiver, system, until } from '../support/system';

const retry = { delay: '20ms', maxDelay: '100ms' };
const read = { format: 'ndjson' };

async function get(gateway, path, schema) {
  const { body } = await gateway.call(`/api/${path}`);
  expect(body).toEqual(schema.parse(body));
  return body;
}

/** Waits until every gateway lists just these troubles, each as `<route> <id>`. */
function expectTroubles(gateways, expected) {
  return until('these troubles', async () => {
    for (const gateway of gateways) {
      const routes = await get(gateway, 'routes', z.array(schemas.RouteStatus));
      const found = routes.flatMap(({ name, troubles }) => troubles.map(({ id }) => `${name} ${id}`));
      expect(found.sort()).toEqual(expected.toSorted());
    }
    return true;
  });
}

test('replicas, console, status and metrics agree on a dead process and a hanging receiver, and raise no false alarm', async () => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const [hanging, erp] = await Promise.all([receiver(() => released), receiver()]);
  const routes = {
    hanging: routeTo({ http: { url: hanging.url, timeout: '10m' } }),
    rated: routeTo({ rate: '1/m', http: { url: erp.url } }),
    daily: routeTo({ batch: { window: '1d' }, http: { url: erp.url } }),
    paused: routeTo({ http: { url: erp.url } }),
    orphan: routeTo({ http: { url: erp.url } }, { from: [{ http: {} }, { folder: { path: 'in' } }] }),
  };
  const site = await system({ routes });
  const [others, workers] = [['hanging', 'rated', 'daily', 'paused'], 'poller,delivery'];
  const [first, second, survivor, doomed] = await Promise.all([
    site.start('gateway,splitter,repository'),
    site.start('gateway,splitter'),
    site.start(workers, { args: ['--route', others.join(',')] }),
    site.start(workers, { args: ['--route', 'rated,daily,orphan'] }),
  ]);
  const gateways = [first, second];
  const expectProcesses = (...live) =>
    until('these processes', async () => {
      const listed = await get(second, 'processes', z.array(schemas.Process));
      expect(listed.map(({ pid }) => pid).sort()).toEqual(live.map(({ pid }) => pid).sort());
      return listed;
    });
  await expectProcesses(first, second, survivor, doomed);
  await expectTroubles(gateways, []);

  await doomed.kill();
  await first.call('/api/routes/paused/pause', { method: 'POST' });
  for (const route of Object.keys(routes)) await send(first, numbered(3), route);
  const expected = ['hanging stalled:out', 'orphan unserved:poller', 'orphan unserved:delivery', 'paused paused'];
  const trickle = setInterval(() => ['hanging', 'orphan'].map((route) => first.post(route, {}).catch(String)), 500);
  await expectTroubles(gateways, expected).finally(() => clearInterval(trickle));

  const processes = await expectProcesses(first, second, survivor);
  expect(processes.find(({ pid }) => pid === survivor.pid)).toMatchObject({
    host: hostname(),
    roles: ['poller', 'delivery'],
    routes: others,
  });

  const { status, stdout } = await site.run('status', '--url', second.url);
  expect([status, stdout.match(/^\w+: [\w ]+(?=:)/gm)]).toEqual([
    0,
    ['hanging: No answer', 'paused: Paused', 'orphan: No poller', 'orphan: No delivery'],
  ]);
  expect(stdout).toMatch(new RegExp(`${survivor.pid} +poller,delivery +${others}`));

  expect((await survivor.call('/metrics')).body.match(/^millrace_troubles.*/gm)).toEqual([
    'millrace_troubles{route="hanging",destination="out",kind="stalled",severity="warning"} 1',
    'millrace_troubles{route="paused",kind="paused",severity="warning"} 1',
  ]);
  expect((await first.call('/metrics')).body).toContain('{route="orphan",kind="unserved",severity="critical"} 2');

  const browser = await launchBrowser();
  afterwards(() => browser.close());
  const page = await openPage(browser, first.url);
  await page.goto('/');
  const rows = page.getByRole('region', { name: 'Needs attention' }).getByRole('listitem');
  await rows.first().waitFor();
  expect(await rows.locator('.badge').allTextContents()).toEqual(['No poller', 'No delivery', 'No answer', 'Paused']);
  const table = page.getByRole('region', { name: 'Processes' });
  await table.getByRole('row', { name: `${survivor.pid} poller, delivery ${others.join(', ')}` }).waitFor();

  release(200);
  await first.call('/api/routes/paused/resume', { method: 'POST' });
  const replacement = await site.start(workers);
  await survivor.kill('SIGTERM');
  await expectTroubles(gateways, []);
  await page.getByText('Nothing is stuck').waitFor();
  await expectProcesses(first, second, replacement);
  expect(page.faults).toEqual([]);
});

test('on a folder, SFTP and S3, replicas tell once of a place that is away, and count files without a marker', async () => {
  const places = Object.fromEntries(await Promise.all(KINDS.map(async (kind) => [kind, await place(kind)])));
  const { folder, sftp, s3 } = places;
  const configOf = (name, kept) => ({
    routes: Object.fromEntries(
      KINDS.map((kind) => {
        const mailbox = places[kind].at('in', { name, marker: '.done', ...QUICK });
        const out = { batch: { count: 1 }, retry, ...places[kind].at('out') };
        return [kind, { from: [{ http: {} }, ...(kept.includes(kind) ? [mailbox] : [])], read, to: { out } }];
      }),
    ),
  });
  const site = await system(configOf('old', KINDS));
  Object.assign(site.env, s3.env);
  const gateways = await Promise.all([site.start(), site.start()]);
  const [gateway] = gateways;
  const everyRoute = (condition) => Promise.all(KINDS.map((kind) => gateway.reaches(kind, condition)));

  for (const kind of KINDS) for (const name of ['a', 'b']) await places[kind].put(`in/${name}`, ndjson(numbered(1)));
  await everyRoute(({ parked, messages }) => parked === 2 && messages === 0);
  for (const kind of KINDS) await places[kind].put('in/a.done', '');
  await everyRoute(
    ({ parked, inFlight, destinations }) => parked === 1 && inFlight === 0 && destinations.out.delivered === 1,
  );
  await expectTroubles(gateways, []);

  for (const { proxy } of [sftp, s3]) await proxy.refuse();
  fs.renameSync(folder.root, `${folder.root}-away`);
  fs.writeFileSync(folder.root, '');
  for (const kind of KINDS) await send(gateway, numbered(1, 1), kind);
  const outages = KINDS.map((kind) => `${kind} outage:out`);
  await expectTroubles(gateways, [...outages, ...KINDS.map((kind) => `${kind} problem:source old:listing`)]);

  await Promise.all(gateways.map((one) => one.kill()));
  site.configure(configOf('new', ['sftp']));
  const restarted = await site.start();
  await expectTroubles([restarted], [...outages, 'sftp problem:source new:listing']);

  for (const { proxy } of [sftp, s3]) await proxy.heal();
  fs.rmSync(folder.root);
  fs.renameSync(`${folder.root}-away`, folder.root);
  await expectTroubles([restarted], []);
  for (const kind of KINDS) {
    const events = (await site.server.call('XRANGE', `millrace:{${kind}}:events`, '-', '+')).map(([, [, text]]) =>
      JSON.parse(text),
    );
    expect(events.filter(({ destination }) => destination).map((event) => event.kind)).toEqual(['outage', 'recovered']);
    expect(await places[kind].visible('out')).toHaveLength(2);
  }
});

test('a user who is limited to a route sees only its processes, and no other name', async () => {
  const route = (path) => routeTo({ folder: { path } });
  const users = { bob: { token: 'the-token-of-bob', role: 'viewer', routes: ['orders', 'invoices'] } };
  const routes = { orders: route('a'), invoices: route('b'), payroll: route('c') };
  const site = await system({ server: { token: 'the-token-of-all', users }, routes });
  const [gateway, shared] = await Promise.all([
    site.start('gateway'),
    site.start('delivery', { args: ['--route', 'orders,payroll'] }),
    site.start('splitter', { args: ['--route', 'payroll'] }),
  ]);
  const readAs = async (token, path) =>
    (await gateway.call(`/api/${path}`, { headers: { authorization: `Bearer ${token}` } })).body;
  await until('three processes', async () => (await readAs('the-token-of-all', 'processes')).length === 3);

  const [processes, overview] = await Promise.all(
    ['processes', 'overview'].map((path) => readAs(users.bob.token, path)),
  );
  expect(new Map(processes.map(({ pid, routes }) => [pid, routes]))).toEqual(
    new Map([
      [gateway.pid, undefined],
      [shared.pid, ['orders']],
    ]),
  );
  expect(overview.processes).toEqual(processes);
  expect(JSON.stringify(overview)).not.toContain('payroll');
});
