import { makeClock } from '../../testing/clock';
import { install } from '../../testing/millrace';
import { startReceiver } from '../../testing/receiver';
import { startValkey } from '../../testing/valkey';
import { audit } from './audit';

export { expectAccounted, traceOf } from './accounts';
export { until } from '../../testing/until';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

const cleanUps = [];
const audited = [];

afterEach(async () => {
  try {
    for (const installation of audited.splice(0)) await audit(installation);
  } finally {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  }
});

/** Runs after the test, in reverse order. */
export function afterwards(cleanUp) {
  cleanUps.push(cleanUp);
}

/**
 * An installation that lasts for one test. Its items are accounted for afterwards, unless `unaudited` gives a reason. With
 * `clocked`, its store and its processes keep the time of its `clock`, which testing/clock.js describes.
 */
export async function system(config, { unaudited = '', clocked = false, ...options } = {}) {
  const clock = clocked ? makeClock() : undefined;
  if (clock) options.server = await startValkey({ env: clock.serverEnv });
  const installation = Object.assign(await install(config, options), { clock });
  Object.assign(installation.env, clock?.nodeEnv);
  if (!unaudited) audited.push(installation);
  afterwards(() => installation.close());
  return installation;
}

/** A receiver that lasts for one test. */
export async function receiver(answer?) {
  const started = await startReceiver(answer);
  afterwards(() => started.stop());
  return started;
}

export function range(count, first = 0) {
  return Array.from({ length: count }, (_, at) => first + at);
}

export function ndjson(items) {
  return items.map((item) => `${JSON.stringify(item)}\n`).join('');
}
