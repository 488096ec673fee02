const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { startReceiver } = require('../testing/receiver');
const { startTcpProxy } = require('../testing/tcp-proxy');
const { randomOf } = require('./random');
const { named, RECEIVER_TIMEOUT_MS } = require('./setup');

/**
 * Takes each file away as it appears, and adds it to `deliveries` with the fields of `label`. With `atEnd`, it notes the
 * order in which they appear and reads them only when it is stopped. Gives a function that stops it.
 */
function collectFiles(folder, label, deliveries, { atEnd = false } = {}) {
  const seen = new Set();
  const take = (name) => {
    const file = `${folder}/${name}`;
    if (name.startsWith('.') || !fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return;
    deliveries.push({ ...label, id: name, atMs: performance.now(), taken: true, body: fs.readFileSync(file, 'utf8') });
    fs.unlinkSync(file);
  };
  fs.mkdirSync(folder, { recursive: true });
  const watcher = fs.watch(folder, (_, name) => (atEnd ? seen.add(name) : take(name)));
  return () => {
    watcher.close();
    [...seen, ...fs.readdirSync(folder).sort()].forEach(take);
  };
}

/** Which calls the receiver rejects for their items, and what the operator can do about that. */
class Rejections {
  mended = new Set();
  /** Each `{ destination, id, status, items }`, with the `n` of the items that were its cause. */
  calls = [];
  /** By `Idempotency-Key`, the statuses that stand, so that a frozen worker's late call gets the same answer. */
  final = new Map();

  constructor(destinations) {
    this.destinations = destinations;
  }

  statusFor({ destination, id, body }) {
    const { rejects, holds } = named(this.destinations, destination) ?? {};
    if (!rejects || this.final.has(id)) return this.final.get(id) ?? 200;
    const lines = body.trimEnd().split('\n');
    const all = lines.map((line) => JSON.parse(line)).map(({ n, lane }) => ({ n: Number(n), lane }));
    const items = all.filter(({ n, lane }) => rejects[lane] && !this.mended.has(n));
    if (items.length === 0) return 200;
    const status = rejects[items[0].lane];
    this.calls.push({ destination, id, status, items: items.map(({ n }) => n) });
    if (status === 422 && !holds) this.final.set(id, status);
    return status;
  }

  /** From now on, these items are taken. Those of the lane `refused` never are. */
  mend(items) {
    for (const { n, lane } of items) if (lane !== 'refused') this.mended.add(n);
  }

  /** The calls that were rejected for one of these items will never be taken, even once the items are mended. */
  giveUp(items) {
    const rejected = this.calls.filter((call) => items.some(({ n }) => call.items.includes(n)));
    for (const { id, status } of rejected) this.final.set(id, status);
  }
}

/**
 * The HTTP receiver of all destinations, behind a proxy. It adds each call to `deliveries`, rejects some for their items,
 * and answers `erp` with the items that it got. It misbehaves while `hanging` or `failing` is over 0.
 */
async function receiveCalls({ seed, setup }, deliveries) {
  const random = randomOf(seed, 'receiver');
  const state = { hanging: 0, failing: 0, rejections: new Rejections(setup.destinations) };
  const server = await startReceiver(async ({ url, headers, atMs, body: bytes }) => {
    const call = { destination: url.slice(1), id: headers['idempotency-key'], atMs, body: bytes.toString() };
    deliveries.push(call);
    const fails = state.failing > 0 || (state.hanging > 0 && random.chance(0.5));
    const status = fails ? random.pick([429, 500, 503]) : state.rejections.statusFor(call);
    call.taken = status === 200;
    await sleep(state.hanging > 0 ? RECEIVER_TIMEOUT_MS + 500 : random.between(5, 60));
    call.answeredMs = performance.now();
    const body = call.taken && call.destination === 'erp' ? `[${call.body.trimEnd().split('\n')}]` : '';
    return { status, body, headers: status === 429 ? { 'retry-after': '1' } : {} };
  });
  const proxy = await startTcpProxy(Number(new URL(server.url).port));
  return Object.assign(state, { proxy, url: `http://127.0.0.1:${proxy.port}` });
}

module.exports = { collectFiles, receiveCalls };
