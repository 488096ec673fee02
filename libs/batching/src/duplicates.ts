import { messageId } from '#core';
import { expandSpans, type Manifest } from './manifest';

export interface DuplicateCheck {
  /** Ordinals. */
  duplicates: Set<number>;
  /** The keys to remember, by ordinal. A dead item leaves none, nor does one of a cancelled request. */
  newKeys: Map<number, string>;
  /** The bulk's dead letters, but for those that are duplicates. */
  dead: Manifest['dead'];
}

/** `seen` are those of the bulk's `dedupe` keys that are still remembered. */
export function checkDuplicates(
  manifest: Manifest,
  seen: readonly string[],
  cancelled?: ReadonlySet<string>,
): DuplicateCheck {
  const { route, intake, spans, dedupe, dead } = manifest;
  const places = dedupe && cancelled?.size ? expandSpans(spans).messages : undefined;
  const isCancelled = (ordinal: number) =>
    places && cancelled?.has(messageId(route, intake, places[ordinal] as number));
  const known = new Set(seen);
  const deadOrdinals = new Set(dead.map(({ ordinal }) => ordinal));
  const duplicates = new Set<number>();
  const newKeys = new Map<number, string>();
  dedupe?.keys.forEach((key, at) => {
    const ordinal = dedupe.ordinals[at] as number;
    if (known.has(key)) duplicates.add(ordinal);
    else if (!deadOrdinals.has(ordinal) && !isCancelled(ordinal)) {
      known.add(key);
      newKeys.set(ordinal, key);
    }
  });
  return { duplicates, newKeys, dead: dead.filter(({ ordinal }) => !duplicates.has(ordinal ?? -1)) };
}
