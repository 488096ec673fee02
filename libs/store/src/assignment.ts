import {
  checkDuplicates,
  encodeTrace,
  expandSpans,
  type Batcher,
  type BulkTrace,
  type Layout,
  type Manifest,
} from '#batching';
import { messageId } from '#core';
import { deadDraft, indexKey } from './drafts';
import type { RequestUpdates } from './requests';

/** What becomes of a bulk's items, apart from which batches they join. */
export class Assignment {
  /** Ordinals. */
  readonly duplicates: Set<number>;
  /** By ordinal. */
  private readonly newKeys: Map<number, string>;
  readonly dead: Manifest['dead'];

  /** `seen` are those of its duplicate checks that the store has. The items of `cancelled` requests leave none. */
  constructor(
    readonly manifest: Manifest,
    seen: string[],
    cancelled: ReadonlySet<string>,
  ) {
    ({
      duplicates: this.duplicates,
      newKeys: this.newKeys,
      dead: this.dead,
    } = checkDuplicates(manifest, seen, cancelled));
  }

  /** The blob of each row and dead content that duplicates will never need. */
  released(): string[] {
    const { manifest, duplicates } = this;
    if (duplicates.size === 0) return [];
    const rows = manifest.ordinals.filter((ordinal) => duplicates.has(ordinal));
    const dead = manifest.dead.filter(({ ordinal = -1 }) => duplicates.has(ordinal));
    return [
      ...rows.map(() => manifest.blob as string),
      ...dead.flatMap(({ letter }) => letter.details.content?.[0] ?? []),
    ];
  }

  /** Counts the items that will reach the reply destination, and gives the others their outcome at once. */
  tellCallers(updates: RequestUpdates): void {
    const { route, intake, layouts, slices, ordinals, spans, from, to } = this.manifest;
    const idOf = (place: number) => messageId(route, intake, place);
    const onTheirWay = new Set(
      slices.flatMap(({ layout, row, count }) => (layouts[layout]?.reply ? ordinals.slice(row, row + count) : [])),
    );
    const errors = new Map(this.dead.map(({ ordinal, letter }) => [ordinal, letter.details.error]));
    const dropped = new Set(this.manifest.dropped);
    const { messages, ns } = expandSpans(spans);
    messages.forEach((place, ordinal) => {
      const [id, n, error] = [idOf(place), ns[ordinal] as number, errors.get(ordinal)];
      const state = this.duplicates.has(ordinal) ? 'duplicate' : dropped.has(ordinal) ? 'dropped' : 'accepted';
      const key = this.newKeys.get(ordinal);
      if (key) (updates.of(id).seen ??= []).push(key);
      if (state === 'accepted' && onTheirWay.has(ordinal)) updates.of(id).left++;
      else updates.tell(id, error === undefined ? [n, 200, JSON.stringify({ state })] : [n, 422, error]);
    });
    for (const { ordinal, message, letter } of this.dead) {
      if (ordinal === undefined)
        updates.tell(idOf(message), [(letter.details.skip ?? 0) + 1, 422, letter.details.error]);
    }
    for (let place = from.message; place < to.message; place++) updates.of(idOf(place)).ended = true;
  }

  /** The `bulk` of `lua/assign.lua`. */
  describe(nowMs: number): object {
    const { id, intake, blob, newItems, dropped, dedupe, index } = this.manifest;
    return {
      id,
      intake,
      blob,
      items: newItems,
      dropped: dropped.length,
      duplicates: this.duplicates.size,
      dead: this.dead.map(({ letter }) => deadDraft(letter)),
      seen: [...this.newKeys.values()],
      seenUntilMs: nowMs + (dedupe?.forMs ?? 0),
      index: [...new Set(index.map(([, name, value]) => indexKey(name, value)))],
      suffix: id.slice(id.lastIndexOf('-k') + 2),
    };
  }

  trace({ placements }: Batcher, splitMs: number, assignedMs: number): Buffer {
    const { from, to, spans, ordinals, dropped, index, slices, layouts } = this.manifest;
    const rows: BulkTrace['rows'] = [];
    for (const { layout, row, count } of slices) {
      const { destination } = layouts[layout] as Layout;
      const last = rows.at(-1);
      if (last?.[0] === destination) last[2] += count;
      else rows.push([destination, row, count]);
    }
    return encodeTrace({
      ...{ from, to, spans, ordinals, dropped, index, splitMs, assignedMs, rows, placements },
      duplicates: [...this.duplicates],
      dead: this.dead.flatMap(({ ordinal }) => ordinal ?? []),
      deadMessages: this.dead.flatMap(({ ordinal, message }) => (ordinal === undefined ? message : [])),
    });
  }
}
