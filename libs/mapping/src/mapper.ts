import type { Eventually, Item, ItemScope, Stage } from '#core';
import type { Rendered } from '#formats';

/** Why an item cannot go on: to `destination`, or without one, anywhere. */
export interface Fault {
  stage: Stage;
  error: string;
  destination?: string;
  /** From `expand`: the record's names and values under `index`, as far as they can be found. */
  index?: Prepared['index'];
}

/** An item as one destination gets it. */
export interface Output extends Rendered {
  /** Its place in the route's `to`. */
  destination: number;
  /** Empty where the destination has no `key`. */
  key: string;
  /** The values of `http.params`, as a JSON object of strings. */
  params?: string;
  /** This item's exact decimal share of each of `batch.totals`. */
  totals?: Record<string, string>;
  /** `batch.until` matched. */
  last?: boolean;
  /** What `batch.expect` gave: a whole number from 1. */
  expect?: number;
  /** `data` is the JSON of the item as it was before `map`. */
  verbatim: boolean;
}

/** An item that is not dropped has at least one output or fault. */
export interface Prepared {
  dropped: boolean;
  outputs: Output[];
  faults?: Fault[];
  /** The value of `dedupe.key`. */
  dedupe?: string;
  /** Names and values under `index`. Present for dead and dropped items too, as far as they can be found. */
  index?: [name: string, value: string][];
}

/** A route's rules for items. It keeps no state between items, and reports bad ones as faults. It throws only an `UnavailableError`. */
export interface Mapper {
  /** Applies `read.types`, `group`, then `split`. Absent if the route has none of them. `scope` is that of the first part. */
  readonly expand?: (record: Item, scope: ItemScope) => Eventually<Item[] | Fault>;
  /**
   * Validates, routes, maps and renders. Every output fits a batch by itself. `only` limits it to those destinations,
   * for the retry of an item that others already have.
   */
  prepare(item: Item, scope: ItemScope, only?: readonly string[]): Eventually<Prepared>;
  /** True if anything may read `$message.headers`. */
  readonly usesHeaders: boolean;
  /** True if anything may read `$header`. */
  readonly usesFileHeader: boolean;
  /** Set if `prepare` needs no more of an item than its `json`, and these as its `fields`. */
  readonly fields?: readonly string[];
}
