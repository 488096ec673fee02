import type { Route } from '#config';
import { itemId, parseJson, pauseIfDue, type Item, type ItemScope } from '#core';
import { answersOf, isEdi, piecesOf, type Packed } from '#formats';
import { createMapper, openRecords, type Mapper } from '#mapping';
import type { Letter } from '#store';

/** What a record gives: its items after `read.types` and `split`, or else the `fault` that makes it a dead letter. */
export interface Outcome {
  /** Absent if it cannot be read. */
  record?: Item;
  items: Item[];
  fault?: string;
}

/** Stands for a TA1, which is no record but is matched like one. */
const TA1: Item = { value: { type: 'TA1' } };

/**
 * Reads content for a dead letter as a splitter would, up to the point where its items are known. It sends nothing, and
 * needs neither the route's schema nor its map modules.
 */
export class DryRun {
  /** The items and faults so far. */
  count = 0;

  private constructor(
    private readonly route: Route,
    private readonly letter: Letter,
    private readonly mapper: Mapper,
  ) {}

  static async of(route: Route, letter: Letter): Promise<DryRun> {
    const mapper = await createMapper({ ...route, schema: undefined, index: undefined, dedupe: undefined, to: [] });
    return new DryRun(route, letter, mapper);
  }

  /** Fails with a `MessageError`, after the records before it, if the message as a whole cannot be read. */
  async *read(packed: Packed): AsyncIterable<Outcome> {
    for await (const found of recordsOf(this.route, packed)) {
      for (const record of found) {
        if (typeof record === 'string') yield this.failed(record);
        else yield this.count < this.sentRecords ? this.passedOver(record) : await this.expand(record);
        await pauseIfDue();
      }
    }
  }

  async expand(record: Item): Promise<Outcome> {
    if (this.isAnswer(record)) return this.passedOver(record);
    record.decimalComma ??= this.letter.details.decimalComma;
    const items = (await this.mapper.expand?.(record, this.scope(record))) ?? [record];
    if (!Array.isArray(items)) return { ...this.failed(items.error), record };
    this.count += items.length;
    return { record, items };
  }

  /** Whether the route's `drop` lets any of the latest items pass. */
  async keepsAny(items: Item[]): Promise<boolean> {
    for (const [at, item] of items.entries())
      if (this.isAnswer(item) || !(await this.mapper.prepare(item, this.scope(item, at - items.length))).dropped)
        return true;
    return false;
  }

  /** A partner's acknowledgement is matched before the route's `split` and `drop` see it. */
  private isAnswer(item: Item): boolean {
    return item === TA1 || (isEdi(this.route.read) && !!answersOf(item.value));
  }

  /** Of a file that has grown. They are not split again, and take no ids. */
  private get sentRecords(): number {
    return this.letter.details.sentRecords ?? 0;
  }

  private passedOver(record: Item): Outcome {
    this.count++;
    return { record, items: [record] };
  }

  private failed(fault: string): Outcome {
    this.count++;
    return { items: [], fault };
  }

  private scope(item: Item, offset = 0): ItemScope {
    const id = itemId(this.letter.id, Math.max(0, this.count - this.sentRecords + offset) + 1);
    const { message, header: kept } = this.letter.details;
    const header = kept === undefined ? item.header : parseJson(kept);
    return { message, header, id, index: parseInt(id.slice(id.indexOf('.') + 1)) };
  }
}

/** For each stretch of the bytes, its records, with an error in place of each that cannot be read. */
async function* recordsOf(route: Route, packed: Packed): AsyncIterable<(Item | string)[]> {
  const found: (Item | string)[] = [];
  const reader = openRecords(route)({
    item: (item) => found.push(item),
    fault: (error) => found.push(error),
    answer: () => found.push(TA1),
  });
  try {
    for await (const piece of piecesOf(packed)) {
      await reader.read(piece);
      yield found.splice(0);
    }
  } catch (error) {
    yield found;
    throw error;
  }
}
