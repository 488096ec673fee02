import {
  checkDuplicates,
  encodeTrace,
  expandSpans,
  type Batcher,
  type BulkTrace,
  type DuplicateCheck,
  type Layout,
  type Manifest,
  type SeenKeys,
} from '#batching';
import { messageId } from '#core';
import { countsToStore } from '../messages/bulk-counts';
import { pageDrafts } from './dead-pages';
import { indexKey } from './drafts';
import type { RequestUpdates } from '../accepting/requests';
import type { AssignedBulk } from './scripts';
import { withOtherNames } from './seen-keys';

/** What becomes of a bulk's items, apart from which batches they join. */
export class Assignment {
  readonly check: DuplicateCheck;

  constructor(
    readonly manifest: Manifest,
    seen: SeenKeys,
    cancelled: ReadonlySet<string>,
    elsewhere: SeenKeys[],
  ) {
    this.check = checkDuplicates(manifest, seen, cancelled, elsewhere);
  }

  /** The blob of each row and dead content that duplicates will never need. */
  released(): string[] {
    const { manifest, check } = this;
    const kept = new Set(check.dead.map(({ letter }) => letter.id));
    return [
      ...[...check.repeatedRows].map(() => manifest.blob as string),
      ...manifest.dead.flatMap(({ letter }) => (kept.has(letter.id) ? [] : (letter.details.content?.[0] ?? []))),
    ];
  }

  /** Counts the items that will reach the reply destination, and gives the others their outcome at once. */
  updateRequests(updates: RequestUpdates): void {
    const { route, intake, layouts, slices, ordinals, spans, from, to } = this.manifest;
    const idOf = (place: number) => messageId(route, intake, place);
    const { duplicates, repeatedRows, changes, dead } = this.check;
    const replyTo = layouts.find(({ reply }) => reply)?.destination as string;
    /** By ordinal, for the items that go to the reply destination. */
    const rows = new Map<number, number>();
    for (const { layout, row: first, count } of slices) {
      if (layouts[layout]?.reply)
        for (let row = first; row < first + count; row++) rows.set(ordinals[row] as number, row);
    }
    const keys = new Map(
      changes.flatMap(({ ordinal, key, reached }) => (reached.includes(replyTo) ? [[ordinal, key]] : [])),
    );
    const errors = new Map(dead.map(({ ordinal, letter }) => [ordinal, letter.details.error]));
    const dropped = new Set(this.manifest.dropped);
    const { messages, ns } = expandSpans(spans);
    messages.forEach((place, ordinal) => {
      const [id, n, error] = [idOf(place), ns[ordinal] as number, errors.get(ordinal)];
      const [row, key] = [rows.get(ordinal), keys.get(ordinal)];
      const isRepeat = duplicates.has(ordinal) || repeatedRows.has(row ?? -1);
      const state = isRepeat ? 'duplicate' : dropped.has(ordinal) ? 'dropped' : 'accepted';
      if (key) (Object.assign(updates.of(id), { destination: replyTo }).seen ??= []).push(key);
      if (state === 'accepted' && row !== undefined) updates.of(id).left++;
      else updates.tell(id, error === undefined ? [n, 200, JSON.stringify({ state })] : [n, 422, error]);
    });
    for (const { ordinal, message, letter } of dead) {
      if (ordinal === undefined)
        updates.tell(idOf(message), [(letter.details.skip ?? 0) + 1, 422, letter.details.error]);
    }
    const ending = { ended: true, each: layouts.some(({ reply, batch }) => reply && !batch) || undefined };
    for (let place = from.message; place < to.message; place++) Object.assign(updates.of(idOf(place)), ending);
  }

  /** The `bulk` of `assign.lua`. Adds to `attach`. */
  describe(nowMs: number, histories: string[][] | undefined, attach: (Buffer | string)[]): AssignedBulk {
    const { id, intake, blob, newItems, dropped, dedupe, index } = this.manifest;
    const { duplicates, changes, dead } = this.check;
    return {
      id,
      intake,
      blob,
      items: newItems,
      dropped: dropped.length,
      duplicates: duplicates.size,
      dead: pageDrafts(
        dead.map(({ letter }) => letter),
        attach,
      ),
      seen: changes.flatMap(({ key, isNew }) => (isNew ? key : [])),
      partly: changes.flatMap(({ key, isNew, reached, lacking }): AssignedBulk['partly'][number] | [] =>
        !isNew ? { key, reached: withOtherNames(reached, histories) } : lacking.length > 0 ? { key, lacking } : [],
      ),
      seenUntilMs: nowMs + (dedupe?.forMs ?? 0),
      index: [...new Set(index.map(([, name, value]) => indexKey(name, value)))],
      counts: countsToStore({ ...this.manifest, duplicates: [...duplicates], dead: this.deadOrdinals() }),
      suffix: id.slice(id.lastIndexOf('-k') + 2),
    };
  }

  private deadOrdinals(): number[] {
    return this.check.dead.flatMap(({ ordinal }) => ordinal ?? []);
  }

  /** `layouts` name the destinations under which the rows were batched. */
  trace({ placements }: Batcher, layouts: Layout[], splitMs: number, assignedMs: number): Buffer {
    const { blob, from, to, spans, ordinals, dropped, index, members, slices, acknowledgements } = this.manifest;
    const { duplicates, dead } = this.check;
    const repeatedRows = [...this.check.repeatedRows].filter((row) => !duplicates.has(ordinals[row] as number));
    const rows: BulkTrace['rows'] = [];
    for (const { layout, row, count } of slices) {
      const { destination } = layouts[layout] as Layout;
      const last = rows.at(-1);
      if (last?.[0] === destination) last[2] += count;
      else rows.push([destination, row, count]);
    }
    return encodeTrace({
      ...{ blob, from, to, spans, ordinals, dropped, index, members, splitMs, assignedMs, rows, placements },
      acknowledgements,
      repeatedRows: repeatedRows.length > 0 ? repeatedRows : undefined,
      duplicates: [...duplicates],
      dead: this.deadOrdinals(),
      deadMessages: dead.flatMap(({ ordinal, message }) => (ordinal === undefined ? message : [])),
    });
  }
}
