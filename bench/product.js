const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const { cpuSeconds, peakBytes } = require('./usage');

const STALL_MS = 60_000;

/** A running installation. The route under test is `orders`, and its destination is `out`. */
class Product {
  constructor(installation, nodeArgs) {
    this.installation = installation;
    this.store = installation.server;
    this.nodeArgs = nodeArgs;
  }

  async add(role) {
    const started = await this.installation.start(role, { nodeArgs: this.nodeArgs });
    if (!role || role.includes('gateway')) this.gateway = started;
    return started;
  }

  get url() {
    return `${this.gateway.url}/in/orders`;
  }

  status() {
    return this.gateway.status('orders');
  }

  async delivered() {
    return (await this.status()).destinations.out.delivered;
  }

  /** Such as `flush` or `pause`. */
  async order(action) {
    const { status, body } = await this.gateway.call(`/api/routes/orders/${action}`, { method: 'POST' });
    assert.ok(status < 300, `${action} was answered with ${status}: ${JSON.stringify(body)}`);
  }

  /** Waits for a status that meets `condition`, for as long as work moves. */
  async reaches(condition, everyMs = 20) {
    for (let last, movedMs; ; await sleep(everyMs)) {
      const status = await this.status();
      if (await condition(status)) return status;
      const progress = JSON.stringify({ ...status, oldestAgeMs: 0, backlogAgeMs: 0 });
      if (progress !== last) [last, movedMs] = [progress, Date.now()];
      if (Date.now() - movedMs > STALL_MS)
        throw new Error(`The route stands still at ${progress}\n${this.gateway.stderr}`);
    }
  }

  /**
   * Waits until at least `items` have come in and all are delivered, and gives the status. The last batches are flushed,
   * since the wait for their window is not work.
   */
  drain(items, { dead = 0, everyMs } = {}) {
    return this.reaches(async (status) => {
      if (status.dead > dead) {
        const { body } = await this.gateway.call('/api/routes/orders/dead');
        throw new Error(`${status.dead} dead letters: ${JSON.stringify(body).slice(0, 600)}`);
      }
      if (status.items < items || status.unsplit + status.unassigned > 0) return false;
      const sum = (name) => Object.values(status.destinations).reduce((all, figures) => all + figures[name], 0);
      const [pending, held] = [sum('pending'), sum('held')];
      if (status.openBatches > 0) await this.order('flush');
      // A flush holds the sets that `until` or `expect` has not completed.
      if (held > 0) await this.order('held/retry');
      return pending + held + status.inFlight === 0;
    }, everyMs);
  }

  /** Holds the processes still during `prepare`, so that they find all of its files at once. */
  async frozen(prepare) {
    const signal = (name) => this.installation.processes.forEach(({ child }) => child.kill(name));
    signal('SIGSTOP');
    try {
      await prepare();
    } finally {
      signal('SIGCONT');
    }
  }

  /** Gives a function that tells the CPU used since now, and the peak memory of the largest process. */
  meter() {
    const pids = this.installation.processes.map(({ pid }) => pid);
    const processCpu = () => pids.reduce((sum, pid) => sum + cpuSeconds(pid), 0);
    const before = { store: cpuSeconds(this.store.pid), process: processCpu() };
    return () => ({
      storeCpuSeconds: cpuSeconds(this.store.pid) - before.store,
      processCpuSeconds: processCpu() - before.process,
      peakBytes: Math.max(...pids.map(peakBytes)),
    });
  }
}

module.exports = { Product };
