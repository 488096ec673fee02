/** Gives what `make` gives for the present `source()`, and makes it again only once that is another object. */
export function derived<Source, Result>(source: () => Source, make: (source: Source) => Result): () => Result {
  let last: { from: Source; result: Result } | undefined;
  return () => {
    const from = source();
    if (!last || last.from !== from) last = { from, result: make(from) };
    return last.result;
  };
}
