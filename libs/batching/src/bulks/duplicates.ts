import { messageId } from '#core';
import type { Layout } from '../layout';
import { expandSpans, type Manifest } from './manifest';

/** The `dedupe` keys that are remembered, each with the destinations for which its item died or was cancelled. */
export type SeenKeys = ReadonlyMap<string, readonly string[]>;

/** What is to be remembered of an item that goes on. */
export interface KeyChange {
  ordinal: number;
  key: string;
  isNew: boolean;
  /** The destinations that get the item now. */
  reached: string[];
  /** The destinations that still lack the item, and so may get a duplicate of it. */
  lacking: string[];
}

export interface DuplicateCheck {
  /** The ordinals of the items that are left out whole. */
  duplicates: Set<number>;
  /** The rows that are left out, because their destination has the item. */
  repeatedRows: Set<number>;
  changes: KeyChange[];
  /** The bulk's dead letters, but for those whose destinations have the item. */
  dead: Manifest['dead'];
}

/** By ordinal, an item's rows with their layouts. */
function rowsOfItems({ slices, layouts, ordinals }: Manifest): [row: number, layout: Layout][][] {
  const rows: [number, Layout][][] = [];
  for (const slice of slices) {
    for (let row = slice.row; row < slice.row + slice.count; row++)
      (rows[ordinals[row] as number] ??= []).push([row, layouts[slice.layout] as Layout]);
  }
  return rows;
}

/**
 * Lets each destination get an item of one `dedupe` key once. The reply destination does not get `cancelled` requests.
 * `elsewhere` is what the route remembers under its other names.
 */
export function checkDuplicates(
  manifest: Manifest,
  seen: SeenKeys,
  cancelled?: ReadonlySet<string>,
  elsewhere: SeenKeys[] = [],
): DuplicateCheck {
  const { route, intake, spans, layouts, dedupe } = manifest;
  const check: DuplicateCheck = { duplicates: new Set(), repeatedRows: new Set(), changes: [], dead: manifest.dead };
  if (!dedupe) return check;

  const places = cancelled?.size ? expandSpans(spans).messages : undefined;
  const known = new Map(seen);
  const rowsOf = rowsOfItems(manifest);
  const letters = new Map(manifest.dead.map(({ ordinal, letter }) => [ordinal, letter]));
  const retriedFor = new Map(dedupe.only);

  dedupe.keys.forEach((key, at) => {
    const ordinal = dedupe.ordinals[at] as number;
    const isCancelled = places && cancelled?.has(messageId(route, intake, places[ordinal] as number));
    const lacked = known.get(key);
    const hasElsewhere = (destination: string) =>
      elsewhere.some((keys) => keys.get(key)?.includes(destination) === false);
    const lacks = (destination: string) => (lacked?.includes(destination) ?? true) && !hasElsewhere(destination);
    const letter = letters.get(ordinal);
    const deadFor = letter?.destinations?.filter(lacks) ?? [];
    if (letter && deadFor.length > 0) letters.set(ordinal, { ...letter, destinations: deadFor });
    else letters.delete(ordinal);

    const reached: string[] = [];
    const missed = deadFor.slice();
    for (const [row, { destination, reply }] of rowsOf[ordinal] ?? []) {
      if (!lacks(destination)) check.repeatedRows.add(row);
      else (reply && isCancelled ? missed : reached).push(destination);
    }
    if (reached.length + missed.length === 0) check.duplicates.add(ordinal);
    if (reached.length === 0) return;

    // A retry for some destinations does not show that the others have this key: a correction may have changed it.
    const only = retriedFor.get(ordinal);
    if (only) missed.push(...layouts.map(({ destination }) => destination).filter((name) => !only.includes(name)));
    // Each route name records only what it passed on itself, since an item may still fail under another name.
    if (elsewhere.length > 0) missed.push(...layouts.map(({ destination }) => destination).filter(hasElsewhere));
    const lacking = lacked?.filter((name) => !reached.includes(name)) ?? missed;
    known.set(key, lacking);
    check.changes.push({ ordinal, key, isNew: !lacked, reached, lacking });
  });

  check.dead = manifest.dead.flatMap((dead) => {
    const letter = dead.ordinal === undefined ? dead.letter : letters.get(dead.ordinal);
    return letter ? { ...dead, letter } : [];
  });
  return check;
}
