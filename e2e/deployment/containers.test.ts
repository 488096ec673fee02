import fs from 'node:fs';
import { join } from 'node:path';
import { exposureProblems, loadConfig } from '#config';
import { reservePort } from '../../testing/ports';
import { startValkey } from '../../testing/valkey';
import { afterwards, until } from '../support/system';
import { expectDemand } from './autoscaling';
import { checkout, documentedRights } from './documented';
import { Host } from './host';
import { buildImage } from './image';
import { idocsIn, SAMPLE_IDOCS } from './main-job';
import { compose, containersOfCompose, containersOfManifests, kustomize, makeSecrets } from './rendered';

const ROLES = ['delivery', 'gateway', 'poller', 'repository', 'splitter'];
const chosen = makeSecrets();
const bearer = (token) => ({ authorization: `Bearer ${token}` });
let image;

beforeAll(() => void (image = buildImage()), 600_000);
afterAll(() => image?.remove());

const sample = (name) => fs.readFileSync(join(image.root, 'app/examples/idoc-to-as400/samples', name));
const post = ({ url }, name, token = chosen.INTAKE_TOKEN) =>
  fetch(`${url}/in/idocs`, { method: 'POST', body: sample(name), headers: bearer(token) });
const bundledHost = async () => new Host(image, { name: 'valkey:6379', port: await reservePort() });

/** All at once, as an engine does: no service may depend on another having started. */
async function up(host, containers, env?) {
  const started = [];
  for (const container of containers) started.push([container.name, await host.start(container, env)]);
  await Promise.all(started.map(([, process]) => process.ready()));
  return started;
}

async function expectMainJob(started, files, secrets = chosen, beforeStopping?) {
  const { gateway } = Object.fromEntries(started);
  const status = (headers) => fetch(`${gateway.url}/api/routes/idocs`, { headers });
  const done = await until(
    () => `five IDocs:\n${started.map(([, process]) => process.output()).join('')}`,
    async () => {
      const route = await (await status(bearer(secrets.SERVER_TOKEN))).json();
      return route.destinations.as400.delivered >= 5 && route;
    },
  );
  expect(done).toMatchObject({ items: 6, dead: 1, problems: [] });
  expect(idocsIn(join(files, 'outbox'))).toEqual(SAMPLE_IDOCS);
  expect((await status(bearer(secrets.INTAKE_TOKEN))).status).toBe(401);
  expect((await post(gateway, 'deliveries.xml', secrets.SERVER_TOKEN)).status).toBe(401);
  await beforeStopping?.();

  const services = started.filter(([name]) => name !== 'valkey');
  expect([...new Set(services.map(([name]) => name))].sort()).toEqual(ROLES);
  expect(await Promise.all(services.map(([, process]) => process.stop()))).toEqual(services.map(() => 0));
  for (const [, process] of started)
    for (const secret of Object.values(secrets)) expect(process.output()).not.toContain(secret);
}

async function sendBothWays(gateway, files) {
  expect((await post(gateway, 'deliveries.xml')).status).toBe(202);
  fs.mkdirSync(join(files, 'inbox'), { recursive: true });
  fs.writeFileSync(join(files, 'inbox/one-bad-idoc.xml'), sample('one-bad-idoc.xml'));
}

test('the image is not root, and holds neither sources nor build tools', () => {
  expect(image.user).toMatch(/^[1-9]\d*:[1-9]\d*$/);
  const held = ['apps', 'libs/store/src', 'node_modules/typescript', 'node_modules/jest', 'node_modules/bullmq'];
  expect(held.filter((path) => fs.existsSync(join(image.root, 'app', path)))).toEqual(['node_modules/bullmq']);
});

test("the deployed configuration may listen on the image's address, and writes what the example does", async () => {
  const variables = { ...chosen, STORE_URL: 'redis://valkey:6379' };
  const deployed = await loadConfig(join(checkout, 'k8s/base/config/millrace.yaml'), variables);
  const example = await loadConfig(join(checkout, 'examples/idoc-to-as400/millrace.yaml'));
  expect(exposureProblems(deployed, image.env.MILLRACE_HOST)).toEqual([]);
  expect(deployed.routes[0].to[0].write).toEqual(example.routes[0].to[0].write);
});

test.each([
  ['no .env', {}],
  ['a token in .env', { INTAKE_TOKEN: chosen.INTAKE_TOKEN }],
])('the services of the Compose file do the main job with %s, and one of them scaled', async (_, variables) => {
  const host = await bundledHost();
  const containers = containersOfCompose(compose(variables));
  const named = (name) => containers.find((container) => container.name === name);
  const generate = async () => {
    expect(await (await host.start(named('secrets'))).exited).toBe(0);
    const read = (name) => fs.readFileSync(join(host.volume('secrets'), name), 'utf8');
    return Object.fromEntries([...Object.keys(chosen), 'grafana/PASSWORD'].map((name) => [name, read(name)]));
  };
  const generated = await generate();
  expect(new Set(Object.values(generated).filter((value) => /^[\da-f]{48}$/.test(value))).size).toBe(4);
  expect(await generate()).toEqual(generated);

  const started = await up(host, [...ROLES, 'delivery', 'valkey'].map(named));
  expect(await (await host.start(named('samples'))).exited).toBe(0);
  const secrets = { ...generated, ...variables };
  const { gateway } = Object.fromEntries(started);
  const headers = bearer(secrets.INTAKE_TOKEN);
  await expectMainJob(started, host.volume('files'), secrets, async () => {
    expect((await fetch(`${gateway.url}/in/idocs`, { method: 'POST', body: '<a/>', headers })).status).toBe(202);
  });
});

test("the pods of the manifests do the main job, and KEDA's queries count the work that waits", async () => {
  const host = await bundledHost();
  const objects = kustomize('overlays/keda');
  const containers = containersOfManifests(objects, chosen);
  expect(containers).toEqual(containersOfManifests(kustomize('base'), chosen));
  const pods = (...names) => up(host, [...names.map((name) => containers.find((one) => one.name === name))]);
  const files = host.volume('millrace-files');

  const started = await pods('gateway', 'poller', 'repository', 'valkey');
  const reporting = started.slice(0, 3).map(([, process]) => process);
  await sendBothWays(reporting[0], files);
  await expectDemand(objects, reporting, 'splitter', { jobs: 2, pods: 2 });
  started.push(...(await pods('splitter')));
  await expectDemand(objects, reporting, 'delivery', { jobs: 2, pods: 1 });
  started.push(...(await pods('delivery')));
  await expectMainJob(started, files);
});

test('the pods of the outside-store overlay do the main job over TLS, as a user with the least rights', async () => {
  const containers = containersOfManifests(kustomize('overlays/outside-store'), chosen);
  const { STORE_URL, STORE_USER, STORE_PASSWORD } = containers[0].env;
  const server = await startValkey({ tls: true, args: ['--tls-auth-clients', 'no'] });
  afterwards(() => server.stop());
  await server.call('ACL', 'SETUSER', STORE_USER, 'on', `>${STORE_PASSWORD}`, ...documentedRights().server);
  const host = new Host(image, { name: new URL(STORE_URL).host, port: server.port });
  const started = await up(host, containers, { NODE_EXTRA_CA_CERTS: server.store.tls.ca });
  await sendBothWays(Object.fromEntries(started).gateway, host.volume('millrace-files'));
  await expectMainJob(started, host.volume('millrace-files'));
  expect(await server.call('ACL', 'LOG')).toEqual([]);
});
