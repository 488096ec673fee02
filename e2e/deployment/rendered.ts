// Reads the manifests and the Compose file through their own tools, into one shape. A container is
// { name, ours, command?, args?, env, mounts, ready? }, where `ours` means that it runs Millrace's image, a mount is
// { volume } or { files } or { file } by its path, and `ready` is { path, port } or { command }.
import { execFileSync, execSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { program } from '../../testing/programs';
import { checkout, documented } from './documented';

export const KUSTOMIZATIONS = [
  'base',
  ...fs.readdirSync(join(checkout, 'k8s/overlays')).map((name) => `overlays/${name}`),
];

/** Made by the command in the docs. */
export function makeSecrets() {
  const cwd = fs.mkdtempSync(join(tmpdir(), 'millrace-secrets-'));
  try {
    execSync(documented('deployment.md', 'openssl rand')[0], { cwd });
    return parseEnv(fs.readFileSync(join(cwd, '.env'), 'utf8'));
  } finally {
    fs.rmSync(cwd, { recursive: true });
  }
}

export function kustomize(name) {
  const yaml = execFileSync(program('kustomize'), ['build', join(checkout, 'k8s', name)], { encoding: 'utf8' });
  return parseAllDocuments(yaml).map((document) => document.toJS());
}

export function compose(variables) {
  const args = ['--env-file', '/dev/null', '--profile', '*', 'config', '--format', 'json'];
  const options = { cwd: checkout, env: { PATH: process.env.PATH, ...variables }, stdio: 'pipe', encoding: 'utf8' };
  return JSON.parse(execFileSync(program('docker-compose'), args, options));
}

export function containersOfManifests(objects, secrets) {
  const all = [...objects, { kind: 'Secret', metadata: { name: 'millrace' }, data: secrets }];
  const named = (kind, name) => all.find((object) => object.kind === kind && object.metadata.name === name);
  const workloads = objects.filter(({ spec }) => spec?.template);
  return workloads.map(({ metadata, spec }) => {
    const { volumes, containers } = spec.template.spec;
    const [{ image, command, args, envFrom = [], env: single = [], volumeMounts, readinessProbe, ports }] = containers;
    const env = {};
    for (const { configMapRef: map, secretRef: secret } of envFrom)
      Object.assign(env, (map ? named('ConfigMap', map.name) : named('Secret', secret.name)).data);
    for (const { name, value, valueFrom: { secretKeyRef: from } = {} } of single)
      env[name] = value ?? named('Secret', from.name).data[from.key];
    const mountOf = (name) => {
      const { configMap, persistentVolumeClaim: claim } = volumes.find((volume) => volume.name === name) ?? {};
      if (configMap) return { files: named('ConfigMap', configMap.name).data };
      return { volume: claim ? named('PersistentVolumeClaim', claim.claimName).metadata.name : metadata.name + name };
    };
    const expand = (words) => words?.map((word) => word.replace(/\$\((\w+)\)/g, (_, name) => env[name]));
    const { httpGet, exec } = readinessProbe;
    return {
      name: metadata.name.replace('millrace-', ''),
      ours: image.startsWith('millrace:'),
      command: expand(command),
      args: expand(args),
      env,
      mounts: Object.fromEntries(volumeMounts.map(({ name, mountPath }) => [mountPath, mountOf(name)])),
      ready: exec ?? { path: httpGet.path, port: ports.find(({ name }) => name === httpGet.port).containerPort },
    };
  });
}

export function containersOfCompose({ services }) {
  const read = (file) => fs.readFileSync(file, 'utf8');
  const mountOf = ({ type, source }) => {
    if (type === 'volume') return { volume: source };
    if (fs.statSync(source).isFile()) return { file: read(source) };
    return { files: Object.fromEntries(fs.readdirSync(source).map((name) => [name, read(join(source, name))])) };
  };
  return Object.entries(services)
    .filter(([, { profiles }]) => !profiles?.includes('monitoring'))
    .map(([name, { build, entrypoint, command, environment, volumes, healthcheck }]) => ({
      name,
      ours: build !== undefined,
      command: entrypoint ?? undefined,
      args: command ?? undefined,
      env: environment ?? {},
      mounts: Object.fromEntries(volumes.map((volume) => [volume.target, mountOf(volume)])),
      ready: healthcheck && { command: healthcheck.test.slice(1) },
    }));
}
