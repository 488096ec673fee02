import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeCertificates } from '../../testing/certificates';
import { reservePort } from '../../testing/ports';
import { program } from '../../testing/programs';
import { startServerProcess } from '../../testing/server-process';

const flags = (settings) => Object.entries(settings).map(([name, value]) => `--${name}=${value}`);

/** A kube-apiserver and its etcd on loopback, with no nodes and no controllers. Gives `{ kubectl, stop }`. */
export async function startApiServer() {
  const dir = fs.mkdtempSync(join(tmpdir(), 'millrace-kubernetes-'));
  const [client, peer, port] = [await reservePort(), await reservePort(), await reservePort()];
  const [etcdUrl, peerUrl] = [client, peer].map((one) => `http://127.0.0.1:${one}`);
  const { ca, server } = makeCertificates();
  const token = randomUUID();
  fs.writeFileSync(join(dir, 'tokens.csv'), `${token},tester,1,system:masters\n`);
  fs.writeFileSync(join(dir, 'kubeconfig'), '');
  const access = flags({ server: `https://127.0.0.1:${port}`, token, 'certificate-authority': ca });

  /** Gives `{ status, stdout, stderr }`. `objects` go to its standard input. */
  function kubectl(args, objects?) {
    // Not as a List, which kubectl would validate by itself.
    const input = objects?.map((object) => JSON.stringify(object)).join('\n');
    const env = { PATH: process.env.PATH, HOME: dir, KUBECONFIG: join(dir, 'kubeconfig') };
    return spawnSync(program('kubectl'), [...access, ...args], { input, env, encoding: 'utf8' });
  }

  const etcd = flags({
    'data-dir': join(dir, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
    'unsafe-no-fsync': true,
  });
  const stopEtcd = await startServerProcess(program('etcd'), etcd, {
    isReady: async () => (await fetch(`${etcdUrl}/health`).catch(() => undefined))?.ok,
  });
  const apiServer = flags({
    'etcd-servers': etcdUrl,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'secure-port': port,
    'tls-cert-file': server.cert,
    'tls-private-key-file': server.key,
    'token-auth-file': join(dir, 'tokens.csv'),
    'authorization-mode': 'RBAC',
    'service-account-issuer': `https://127.0.0.1:${port}`,
    'service-account-key-file': server.cert,
    'service-account-signing-key-file': server.key,
    'service-cluster-ip-range': '10.0.0.0/24',
  });
  const stopApiServer = await startServerProcess(program('kube-apiserver'), apiServer, {
    isReady: (output) => output !== '' && kubectl(['get', '--raw', '/readyz']).status === 0,
  }).catch(async (error) => {
    await stopEtcd();
    throw error;
  });
  return {
    kubectl,
    async stop() {
      await Promise.all([stopApiServer(), stopEtcd()]);
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}
