const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { startReceiver } = require('../testing/receiver');
const { startTcpProxy } = require('../testing/tcp-proxy');
const { randomOf } = require('./random');
const { RECEIVER_TIMEOUT_MS } = require('./routes');

/** Takes each file away as it appears, and adds it to `deliveries`. Gives a function that stops it. */
function collectFiles(folder, destination, deliveries) {
  const take = (name) => {
    const file = `${folder}/${name}`;
    if (name.startsWith('.') || !fs.existsSync(file)) return;
    deliveries.push({
      destination,
      id: name,
      atMs: performance.now(),
      taken: true,
      body: fs.readFileSync(file, 'utf8'),
    });
    fs.unlinkSync(file);
  };
  fs.mkdirSync(folder, { recursive: true });
  const watcher = fs.watch(folder, (_, name) => take(name));
  return () => {
    watcher.close();
    fs.readdirSync(folder).sort().forEach(take);
  };
}

/**
 * The HTTP receiver of all destinations, behind a proxy. It adds each call to `deliveries`, refuses those with an item of
 * the lane `refused`, and answers `erp` with the items that it got. It misbehaves while `hanging` or `failing` is over 0.
 */
async function receiveCalls(seed, deliveries) {
  const random = randomOf(seed, 'receiver');
  const state = { hanging: 0, failing: 0 };
  const server = await startReceiver(async ({ url, headers, atMs, body: bytes }) => {
    const call = { destination: url.slice(1), id: headers['idempotency-key'], atMs, body: bytes.toString() };
    deliveries.push(call);
    const fails = state.failing > 0 || (state.hanging > 0 && random.chance(0.5));
    const status = fails ? random.pick([429, 500, 503]) : call.body.includes('"refused"') ? 422 : 200;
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
