/** Works each answer out once, since the routes that are made from rows share most of their expressions. */
export function memoized<T>(answer: (text: string) => T, most = 10_000): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    if (!known.has(text)) {
      if (known.size === most) known.clear();
      known.set(text, answer(text));
    }
    return known.get(text) as T;
  };
}
