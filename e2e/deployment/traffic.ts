import { setTimeout as sleep } from 'node:timers/promises';
import { afterwards, ndjson, range } from '../support/system';

const KEYS = 4;
const PER_MESSAGE = 20;

/** Posts as a careful sender does: again under the same Idempotency-Key, to the next gateway, until it has an outcome. */
export async function insist(gateways, route, key, body, answers = new Set()) {
  for (let attempt = 0, deadline = Date.now() + 60_000; Date.now() < deadline; attempt++, await sleep(50)) {
    const gateway = gateways[attempt % gateways.length];
    const answer = await gateway.post(route, body, { 'idempotency-key': key }).catch(() => ({ status: 'no answer' }));
    answers.add(answer.status);
    if (![503, 'no answer'].includes(answer.status)) return answer;
  }
  throw new Error(`${route} never took ${key}`);
}

/** Calls `step` with 0, 1, 2... until `stop()`, which gives the number of steps, or throws what one threw. */
export function repeating(step, pauseMs = 10) {
  let going = true;
  const loop = { steps: 0, stop: () => ((going = false), done) };
  const done = (async () => {
    for (; going; await sleep(pauseMs)) {
      await step(loop.steps);
      loop.steps++;
    }
    return loop.steps;
  })();
  done.catch(() => undefined);
  afterwards(() => void (going = false));
  return loop;
}

/** The items of one message, or of `count` from that one on. They are numbered through, over a few keys. */
export function itemsOf(message, count = 1) {
  return range(count * PER_MESSAGE, message * PER_MESSAGE).map((n) => ({ k: n % KEYS, n }));
}

/** Keeps sending numbered messages to a route. `gateways` may be changed meanwhile. */
export function traffic(gateways, route, answers?, pauseMs?) {
  return repeating(async (message) => {
    const { status } = await insist(gateways, route, `m${message}`, ndjson(itemsOf(message)), answers);
    expect(status).toBe(202);
  }, pauseMs);
}

/** Equal for two lists only if they hold the same items, and each key's in the same order. */
export function byKey(items) {
  return range(KEYS).map((k) => items.filter((item) => item.k === k).map(({ n }) => n));
}
