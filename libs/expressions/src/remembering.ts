const MAX_REMEMBERED = 10_000;

/** Works each answer out once, since the routes that are made from rows share most of their expressions. */
export function remembering<T>(answer: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    if (known.size === MAX_REMEMBERED) known.clear();
    if (!known.has(text)) known.set(text, answer(text));
    return known.get(text) as T;
  };
}
