import { collectDefaultMetrics, Registry, type Metric } from 'prom-client';
import type { Store } from '#store';
import { ownFigures } from './own-figures';
import { storeFigures } from './store-figures';

const ofNode = new Registry();
collectDefaultMetrics({ register: ofNode });
// These are gauges with the names of counters, which promtool refuses. Each has a twin without the suffix.
for (const kind of ['handles', 'requests', 'resources']) ofNode.removeSingleMetric(`nodejs_active_${kind}_total`);

/** Every metric, in Prometheus's text format. */
export async function scrape(store: Store, channels: string[], isGateway: boolean): Promise<string> {
  const registry = Registry.merge([ofNode]);
  for (const family of [...(await storeFigures(store, channels)), ...ownFigures(isGateway)]) {
    // A registry asks no more of a metric than this. The library's own classes cannot be given finished counts.
    registry.registerMetric({ ...family, get: () => family } as unknown as Metric);
  }
  return registry.metrics();
}
