const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { createSecureContext } = require('node:tls');
const { Redis } = require('ioredis');
const { makeCertificates } = require('./certificates');
const { isRunning, killAtEnd, removeAtEnd } = require('./leftovers');
const { reservePort } = require('./ports');
const { program } = require('./programs');
const { until } = require('./until');

const host = '127.0.0.1';
/**
 * On a busy machine a live primary can be silent for over a second. Sentinels that replaced it would add a failover that
 * no test asked for, perhaps to a replica in its first sync. So they are prompt only while a primary is being killed.
 */
const [PATIENT_MS, PROMPT_MS] = [60_000, 1000];

/** What the servers of one group share: their arguments, and the `store` settings that get a client in. */
function secure({ tls, acl }) {
  const certificates = tls ? makeCertificates() : undefined;
  const login = acl ? { username: 'millrace', password: 'p@ss/w0rd:secret' } : {};
  const args = [];
  if (tls) {
    args.push('--tls-ca-cert-file', certificates.ca, '--tls-replication', 'yes', '--tls-cluster', 'yes');
    args.push('--tls-cert-file', certificates.server.cert, '--tls-key-file', certificates.server.key);
  }
  if (acl) {
    args.push('--user', 'default', 'off', '~*', '+@all');
    args.push('--user', login.username, 'on', `>${login.password}`, '~*', '&*', '+@all');
    args.push('--masteruser', login.username, '--masterauth', login.password);
  }
  return { args, login, tls: certificates && { ca: certificates.ca, ...certificates.client } };
}

async function startServer(security, { args = [], config = '', sentinel = false, port, server: name, env }) {
  port ??= await reservePort();
  const dir = removeAtEnd(fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-valkey-')));
  const file = path.join(dir, 'server.conf');
  fs.writeFileSync(file, config);
  const { login, tls } = security;
  const allArgs = [
    ...[file, '--bind', host, '--dir', dir, '--logfile', 'server.log'],
    ...(tls ? ['--port', 0, '--tls-port', port] : ['--port', port]),
    ...['--appendonly', 'yes', '--appendfsync', 'always', '--maxmemory-policy', 'noeviction', '--save', ''],
    ...['--repl-diskless-sync-delay', 0, ...security.args, ...args, ...(sentinel ? ['--sentinel'] : [])],
  ].map(String);
  const pems = tls && Object.fromEntries(Object.entries(tls).map(([name, pem]) => [name, fs.readFileSync(pem)]));
  const clientTls = pems && { secureContext: createSecureContext(pems) };
  const url = `${tls ? 'rediss' : 'redis'}://${host}:${port}`;
  let child;

  const server = {
    url,
    port,
    dir,
    address: `${host}:${port}`,
    /** The `store` settings that reach it. */
    store: { url, ...login, ...(tls && { tls }) },
    get alive() {
      return isRunning(child);
    },
    get pid() {
      return child.pid;
    },
    /** Runs one command on a connection of its own. */
    async call(...command) {
      const options = { lazyConnect: true, retryStrategy: null, enableReadyCheck: false, protocol: 2 };
      const client = new Redis({ host, port, ...login, tls: clientTls, ...options }).on('error', () => {});
      try {
        await client.connect();
        return await client.call(...command);
      } finally {
        if (client.status !== 'end') client.disconnect();
      }
    },
    async kill(signal = 'SIGKILL') {
      if (!isRunning(child)) return;
      child.kill(signal);
      await once(child, 'exit');
    },
    /** Kills it if it runs, and starts it on the same port and data. */
    async restart(moreArgs = []) {
      await server.kill();
      const executable = program(name ?? (process.env.MILLRACE_TEST_SERVER || 'valkey-server'));
      const started = spawn(executable, [...allArgs, ...moreArgs.map(String)], {
        stdio: ['ignore', 'ignore', 'pipe'],
        env: { ...process.env, ...env },
      });
      let errors = '';
      started.stderr.on('data', (text) => (errors += text));
      child = killAtEnd(started);
      await until(`the server on port ${port}`, () => !isRunning(started) || server.call('PING'));
      if (!isRunning(started)) {
        throw new Error(`The server stopped: ${errors || fs.readFileSync(path.join(dir, 'server.log'), 'utf8')}`);
      }
    },
    async stop() {
      await server.kill();
      fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  await server.restart();
  return server;
}

/**
 * One durable server on loopback. Options: `args` (such as `['--maxmemory', '64mb']`), `port`, `env`, `tls` (with client
 * certificates) and `acl` (a named user; the default one is off). `server`, or else the variable
 * MILLRACE_TEST_SERVER, names the program: `redis-7.0` is Debian's Redis.
 */
function startValkey(options = {}) {
  return startServer(secure(options), options);
}

/** A primary, a replica and three sentinels. Takes the options of `startValkey`. */
async function startSentinel(options = {}) {
  const name = 'millrace';
  const security = secure(options);
  const { login, tls } = security;
  const first = await startServer(security, { args: options.args });
  const second = await startServer(security, { args: options.args, config: `replicaof ${host} ${first.port}` });
  const servers = [first, second];
  const linked = async (server) => (await server.call('INFO', 'replication')).includes('master_link_status:up');
  await until('the replica', () => linked(second));

  const settings = [`monitor ${name} ${host} ${first.port} 2`];
  settings.push(`down-after-milliseconds ${name} ${PATIENT_MS}`, `failover-timeout ${name} 3000`);
  if (options.acl) {
    settings.push(`auth-user ${name} ${login.username}`, `auth-pass ${name} ${login.password}`);
    settings.push(`sentinel-user ${login.username}`, `sentinel-pass ${login.password}`);
  }
  const config = settings.map((line) => `sentinel ${line}\n`).join('');
  const sentinels = await Promise.all([1, 2, 3].map(() => startServer(security, { config, sentinel: true })));
  const ask = (...command) => Promise.all(sentinels.map((one) => one.call('SENTINEL', ...command)));
  await until('the sentinels to meet', async () => (await ask('SENTINELS', name)).every((peers) => peers.length === 2));

  const primary = async () => {
    const [, port] = await sentinels[0].call('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', name);
    return servers.find((server) => server.port === Number(port));
  };
  const replaced = (old) =>
    until('a new primary', async () =>
      (await ask('GET-MASTER-ADDR-BY-NAME', name)).every(([, port]) => Number(port) !== old.port),
    );
  return {
    store: { sentinel: { name, nodes: sentinels.map((one) => one.address), ...login }, ...login, ...(tls && { tls }) },
    servers,
    sentinels,
    primary,
    /** Promotes the replica while the primary still runs. */
    async failover() {
      const old = await primary();
      await until('a failover to start', () => sentinels[0].call('SENTINEL', 'FAILOVER', name));
      await replaced(old);
    },
    /** Resolves once the replica is promoted, with the dead server: its `restart()` brings it back as the replica. */
    async killPrimary() {
      const old = await primary();
      await old.kill();
      await ask('SET', name, 'down-after-milliseconds', PROMPT_MS);
      await replaced(old);
      await ask('SET', name, 'down-after-milliseconds', PATIENT_MS);
      return old;
    },
    stop: () => Promise.all([...sentinels, ...servers].map((server) => server.stop())),
  };
}

/** Three shards of one server each. Takes the options of `startValkey`. */
async function startCluster(options = {}) {
  const security = secure(options);
  const servers = await Promise.all(
    [0, 1, 2].map(async (shard) => {
      const busPort = await reservePort();
      const args = ['--cluster-enabled', 'yes', '--cluster-port', busPort, '--cluster-node-timeout', 3000];
      const server = await startServer(security, { args: [...args, ...(options.args ?? [])] });
      const slot = (n) => Math.floor((16384 * n) / 3);
      await server.call('CLUSTER', 'ADDSLOTSRANGE', slot(shard), slot(shard + 1) - 1);
      await server.call('CLUSTER', 'SET-CONFIG-EPOCH', shard + 1);
      return Object.assign(server, { busPort });
    }),
  );
  for (const other of servers.slice(1)) await servers[0].call('CLUSTER', 'MEET', host, other.port, other.busPort);
  await until('the cluster to form', async () => {
    const states = await Promise.all(servers.map((server) => server.call('CLUSTER', 'INFO')));
    return states.every((state) => state.includes('cluster_state:ok'));
  });
  const { login, tls } = security;
  return {
    store: { cluster: { nodes: servers.map((server) => server.address) }, ...login, ...(tls && { tls }) },
    servers,
    stop: () => Promise.all(servers.map((server) => server.stop())),
  };
}

module.exports = { startCluster, startSentinel, startValkey };
