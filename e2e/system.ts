import { install } from '../testing/millrace';
import { startReceiver } from '../testing/receiver';
import { audit } from './audit';

export { expectAccounted, traceOf } from './accounts';
export { until } from '../testing/until';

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

/** An installation that lasts for one test. Its items are accounted for afterwards, unless `unaudited` gives a reason. */
export async function system(config, { unaudited = '', ...options } = {}) {
  const installation = await install(config, options);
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
