import type { Eventually, ItemScope, Value } from '#core';
import type { Lookup } from './tables';

/** What an expression sees beside its input. */
export interface Bindings {
  /** `$message`, `$header` and `$item`. */
  readonly scope?: ItemScope;
  /** `$root`: the item, where the input is a part of it. */
  readonly root?: Value;
  /** `$batch`, in headers and trailers. */
  readonly batch?: Value;
  /** While a file is read, and items have no scope yet: `$header`, and in a check `$trailer`, `$count` and `$totals`. */
  readonly file?: { header?: Value; trailer?: Value; count?: number; totals?: Value };
}

export type Evaluate<T> = (input: Value, bindings: Bindings) => Eventually<T>;

/** A compiled JSONata expression. Every way to evaluate it fails with an `ItemError` that quotes `source`. */
export interface Expression {
  readonly source: string;
  /** It gives the same for an input that has only these of its fields. Absent if it may need any. */
  readonly fields?: readonly string[];
  /** Each use of one of Millrace's variables, with the name that follows it in a path. */
  readonly variables: readonly { name: string; member?: string }[];
  readonly lookups: readonly Lookup[];
  /** `undefined` where it finds nothing. */
  readonly find: Evaluate<Value | undefined>;
  /** Fails, naming the path, where it finds nothing. */
  readonly value: Evaluate<Value>;
  /** Nothing is an empty list, and a single value a list of one. */
  readonly list: Evaluate<Value[]>;
  /** By JSONata's rules of truth. Nothing is false. */
  readonly test: Evaluate<boolean>;
}
