import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parse } from 'yaml';
import { program } from '../../testing/programs';
import { afterwards } from '../support/system';
import { startApiServer } from './api-server';
import { customResources } from './custom-resources';
import { checkout, documented } from './documented';
import { compose, KUSTOMIZATIONS, kustomize } from './rendered';

const ofKind = (objects, ...kinds) => objects.filter(({ kind }) => kinds.includes(kind));

/** A namespace only warns about a Deployment. It enforces its level on the pods, which no controller makes here. */
function podsOf(objects) {
  return ofKind(objects, 'Deployment', 'StatefulSet').map(({ metadata: { name, namespace }, spec }) => {
    const claims = (spec.volumeClaimTemplates ?? []).map(({ metadata }) => ({
      name: metadata.name,
      persistentVolumeClaim: { claimName: metadata.name },
    }));
    const { metadata, spec: pod } = structuredClone(spec.template);
    pod.volumes.push(...claims);
    return { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name, namespace }, spec: pod };
  });
}

describe('a Kubernetes API server', () => {
  let server;
  const dryRun = (objects) =>
    server.kubectl(['apply', '--dry-run=server', '--validate=strict', '--warnings-as-errors', '-f', '-'], objects);

  beforeAll(async () => {
    server = await startApiServer();
    const must = (args, objects?) => expect(server.kubectl(args, objects)).toMatchObject({ status: 0 });
    const namespace = documented('deployment.md', 'create namespace')[0].match(/(?<=^kubectl )\w+ namespace .*/gm);
    for (const line of namespace) must(line.split(' '));
    must(['create', 'serviceaccount', 'default', '-n', 'millrace']);
    must(['create', '-f', '-'], customResources);
    must(['wait', '--for=condition=established', 'crd', '--all']);
  });
  afterAll(() => server?.stop());

  test.each(KUSTOMIZATIONS)('takes %s and its pods into a restricted namespace', (name) => {
    const objects = kustomize(name);
    const all = [...objects, ...podsOf(objects)];
    expect(all.filter(({ metadata }) => metadata.namespace !== 'millrace')).toEqual([]);
    const { status, stdout, stderr } = dryRun(all);
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    expect(stdout.match(/created \(server dry run\)/g)).toHaveLength(all.length);
  });

  test('refuses a misspelt field, and a pod that could gain privileges', () => {
    const objects = kustomize('overlays/keda');
    const [pod] = podsOf(objects);
    const [scaled] = ofKind(objects, 'ScaledObject');
    delete pod.spec.containers[0].securityContext;
    scaled.spec.maxReplicas = 3;
    const { stderr } = dryRun([pod, scaled]);
    expect(stderr).toMatch(/forbidden: violates PodSecurity "restricted/);
    expect(stderr).toContain('unknown field "spec.maxReplicas"');
  });
});

describe.each(KUSTOMIZATIONS)('%s', (name) => {
  let objects;
  beforeAll(() => void (objects = kustomize(name)));
  const selects = (selector, labels = {}) => Object.entries(selector).every(([key, value]) => labels[key] === value);
  const selected = (selector) => podsOf(objects).filter(({ metadata }) => selects(selector, metadata.labels));

  test('gives each service one disruption budget, and the image of this version', () => {
    const budgets = ofKind(objects, 'PodDisruptionBudget');
    const guarded = budgets.flatMap(({ spec }) => selected(spec.selector.matchLabels));
    expect(guarded.map(({ spec }) => spec.containers[0].args.at(-1)).sort()).toEqual(
      'delivery gateway poller repository splitter'.split(' '),
    );
    const { version } = require('../../package.json');
    for (const { spec } of guarded) expect(spec.containers[0].image).toBe(`millrace:${version}`);
  });

  test('lets only /in/ in from outside, to the gateway', () => {
    const paths = ofKind(objects, 'Ingress').flatMap(({ spec }) => spec.rules.flatMap(({ http }) => http.paths));
    expect(paths.map(({ path }) => path)).toEqual(['/in/']);
    const services = ofKind(objects, 'Service');
    const { spec } = services.find(({ metadata }) => metadata.name === paths[0].backend.service.name);
    expect(selected(spec.selector).map(({ metadata }) => metadata.name)).toEqual(['millrace-gateway']);
    expect(services.filter((service) => service.spec.type)).toEqual([]);
  });

  test('mounts key files from a Secret that need not exist, and the shared claim only if it holds one', () => {
    const claims = ofKind(objects, 'PersistentVolumeClaim').map(({ metadata }) => metadata.name);
    expect(claims).toEqual(name.endsWith('no-shared-folder') ? [] : ['millrace-files']);
    for (const { spec } of selected({ 'app.kubernetes.io/name': 'millrace' })) {
      const names = (list) => list.map((entry) => entry.name).sort();
      expect(names(spec.containers[0].volumeMounts)).toEqual(names(spec.volumes));
      expect(spec.volumes.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? [])).toEqual(claims);
      expect(spec.volumes.flatMap(({ secret }) => secret ?? [])).toEqual([
        { secretName: 'millrace-keys', optional: true },
      ]);
    }
  });

  test('refers only to what it holds', () => {
    for (const { spec } of ofKind(objects, 'Service')) {
      const ports = selected(spec.selector).map((pod) => pod.spec.containers[0].ports[0].name);
      expect([...new Set(ports)]).toEqual([spec.ports[0].targetPort]);
    }
    for (const { spec } of ofKind(objects, 'ServiceMonitor')) {
      const [service] = ofKind(objects, 'Service').filter((it) =>
        selects(spec.selector.matchLabels, it.metadata.labels),
      );
      expect(service.spec.ports[0].name).toBe(spec.endpoints[0].port);
      expect(selected(service.spec.selector)).toHaveLength(5);
    }
    const unpinned = ofKind(objects, 'Deployment').filter(({ spec }) => spec.replicas === undefined);
    expect(ofKind(objects, 'ScaledObject').map(({ spec }) => spec.scaleTargetRef.name)).toEqual(
      unpinned.map(({ metadata }) => metadata.name),
    );
  });
});

describe('the Compose file', () => {
  test('needs no .env, holds no secret, and starts what reads one after it is made', () => {
    const { secrets, ...services } = compose({}).services;
    const made = secrets.volumes.filter(({ type }) => type === 'volume').map(({ source }) => source);
    const readers = Object.values(services).filter(({ volumes }) =>
      volumes.some(({ source }) => made.includes(source)),
    );
    expect(readers.map(({ depends_on }) => depends_on.secrets.condition)).toEqual(
      Array(7).fill('service_completed_successfully'),
    );
    const variables = Object.values(services).flatMap(({ environment = {} }) => Object.entries(environment));
    expect(variables.filter(([name, value]) => /(PASSWORD|TOKEN)$/.test(name) && value)).toEqual([]);
  });

  test('publishes ports on loopback only, and lets every service be scaled', () => {
    const { services } = compose({ GATEWAY_PORTS: '7400-7402' });
    const published = Object.entries(services).flatMap(([name, { ports = [] }]) =>
      ports.map((port) => `${name} ${port.host_ip}:${port.published}`),
    );
    expect(published).toEqual(['gateway 127.0.0.1:7400-7402', 'grafana 127.0.0.1:3000', 'prometheus 127.0.0.1:9090']);
    expect(Object.values(services).filter((service) => service.container_name)).toEqual([]);
  });

  test('gives Prometheus a valid configuration that finds all five services, and Grafana its files', () => {
    const { services } = compose({});
    const bound = (name) => services[name].volumes.filter(({ type }) => type === 'bind');
    const dir = fs.mkdtempSync(join(tmpdir(), 'millrace-prometheus-'));
    afterwards(() => fs.rmSync(dir, { recursive: true }));
    for (const { source, target } of bound('prometheus')) fs.copyFileSync(source, join(dir, basename(target)));
    const report = execFileSync(program('promtool'), ['check', 'config', 'prometheus.yml'], { cwd: dir });
    expect(String(report)).toMatch(/SUCCESS: [1-9]\d* rules found/);

    const read = (file) => parse(fs.readFileSync(file, 'utf8'));
    const { names } = read(join(checkout, 'compose/prometheus.yml')).scrape_configs[0].dns_sd_configs[0];
    expect(names.toSorted()).toEqual(Object.keys(services).filter((name) => services[name].command?.[0] === 'run'));
    const [, provider, dashboard] = bound('grafana');
    expect(dashboard.target).toBe(`${read(provider.source).providers[0].options.path}/millrace.json`);
    expect(read(dashboard.source).panels).not.toHaveLength(0);
  });
});
