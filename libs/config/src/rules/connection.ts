import { statSync, type Stats } from 'node:fs';
import type { Source, SpillConfig, StoreConfig, Target } from '../config';
import { fault, warning, type Problem, type SettingPath } from '../problem';

function entryAt(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Only a warning, because a role that never connects, or a check in CI, need not have the file. */
function* missingFiles(files: Record<string, string | undefined>, at: SettingPath): Iterable<Problem> {
  for (const [name, path] of Object.entries(files)) {
    if (path && !entryAt(path)?.isFile()) {
      yield warning([...at, name], 'names no file on this machine. A relative path starts at the configuration.');
    }
  }
}

function* tlsProblems(tls: StoreConfig['tls'], at: SettingPath): Iterable<Problem> {
  if (!tls) return;
  if (!tls.cert !== !tls.key) yield fault(at, 'needs both cert and key for a client certificate.');
  yield* missingFiles(tls, at);
}

/** What sources, destinations and the spill have in common. */
export function* connectionProblems(place: Source | Target | SpillConfig, at: SettingPath): Iterable<Problem> {
  if ('tls' in place) yield* tlsProblems(place.tls, [...at, 'tls']);
  if (place.kind === 'folder' && entryAt(place.path)?.isFile()) {
    yield fault([...at, 'path'], 'is a file, and must be a folder.');
  }
  if (place.kind !== 'sftp') return;
  const { password, privateKey, passphrase } = place;
  if (!password && !privateKey) yield fault(at, 'needs password or privateKey.');
  if (passphrase && !privateKey) yield fault([...at, 'passphrase'], 'unlocks privateKey, which is not set.');
  yield* missingFiles({ privateKey }, at);
}

export function* storeProblems(store: StoreConfig): Iterable<Problem> {
  const [first, second] = (['url', 'sentinel', 'cluster'] as const).filter((name) => store[name]);
  if (second) yield fault(['store', second], `cannot stand beside ${first}. Keep one of url, sentinel and cluster.`);
  yield* tlsProblems(store.tls, ['store', 'tls']);
  if (store.spill) yield* connectionProblems(store.spill, ['store', 'spill', store.spill.kind]);
}
