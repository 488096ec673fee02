import { install } from '../testing/millrace';
import { startReceiver } from '../testing/receiver';

export { until } from '../testing/until';

const cleanUps = [];

afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** Runs after the test, in reverse order. */
export function afterwards(cleanUp) {
  cleanUps.push(cleanUp);
}

/** An installation that lasts for one test. */
export async function system(config, options?) {
  const installation = await install(config, options);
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
