/** Ready at once on the usual path, and a promise only where JSONata or a user's module has to be awaited. */
export type Eventually<T> = T | Promise<T>;

export function andThen<T, U>(value: Eventually<T>, next: (value: T) => Eventually<U>): Eventually<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Maps in order, one at a time, and stays synchronous until a step returns a promise. */
export function mapInTurn<T, U>(list: readonly T[], step: (entry: T, index: number) => Eventually<U>): Eventually<U[]> {
  const results: U[] = [];
  for (let index = 0; index < list.length; index++) {
    const result = step(list[index] as T, index);
    if (result instanceof Promise) return finishInTurn(list, step, results, result);
    results.push(result);
  }
  return results;
}

async function finishInTurn<T, U>(
  list: readonly T[],
  step: (entry: T, index: number) => Eventually<U>,
  results: U[],
  pending: Promise<U>,
): Promise<U[]> {
  results.push(await pending);
  for (let index = results.length; index < list.length; index++) results.push(await step(list[index] as T, index));
  return results;
}
