import { problemsOf } from '#connectors';
import { fault, tlsProblems, type Problem } from '#settings';
import type { StoreConfig } from '../config';

export function* storeProblems(store: StoreConfig): Iterable<Problem> {
  const [first, second] = (['url', 'sentinel', 'cluster'] as const).filter((name) => store[name]);
  if (second) yield fault(['store', second], `cannot stand beside ${first}. Keep one of url, sentinel and cluster.`);
  yield* tlsProblems(store.tls, ['store', 'tls']);
  if (store.spill) yield* problemsOf(store.spill, 'spill', ['store', 'spill', store.spill.kind]);
}
