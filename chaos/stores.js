const fs = require('node:fs');
const { Redis } = require('ioredis');
const { until } = require('../testing/until');
const { startCluster, startSentinel, startValkey } = require('../testing/valkey');

/** The server that the processes start for themselves, with the face of one from valkey.js. */
function embeddedIn(dir) {
  const server = {
    alive: true,
    async call(...command) {
      const options = { lazyConnect: true, retryStrategy: null, enableReadyCheck: false, protocol: 2 };
      const client = new Redis({ path: `${dir}/server.sock`, ...options }).on('error', () => {});
      try {
        await client.connect();
        return await client.call(...command);
      } finally {
        if (client.status !== 'end') client.disconnect();
      }
    },
    /** A killed server leaves its pid behind, which counts only while a process of that pid works in this folder. */
    kill() {
      try {
        const pid = Number(fs.readFileSync(`${dir}/server.pid`, 'utf8'));
        if (fs.realpathSync(`/proc/${pid}/cwd`) === fs.realpathSync(dir)) process.kill(pid, 'SIGKILL');
      } catch (error) {
        if (!['ENOENT', 'ESRCH', 'EACCES'].includes(error.code)) throw error;
      }
    },
    restart: () => until('Millrace to start its store again', () => server.call('PING')),
    stop: () => server.kill(),
  };
  process.on('exit', server.stop);
  return server;
}

const STARTS = { single: startValkey, Sentinel: startSentinel, Cluster: startCluster };

/** `dataDir` is for the embedded store. */
const startStore = (kind, dataDir) => (kind === 'embedded' ? embeddedIn(`${dataDir}/store`) : STARTS[kind]());

module.exports = { startStore };
