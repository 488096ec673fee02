import { useLayoutEffect, useState } from 'preact/hooks';

// Where the reader is within a page. The browser keeps that with the page's entry in its history, so it is still there
// after a reload and after Back.

function placeOf<Value>(name: string): Value | undefined {
  return (history.state as Record<string, Value> | null)?.[name];
}

function keepPlace(name: string, value: unknown): void {
  history.replaceState({ ...(history.state as object | null), [name]: value }, '');
}

export function usePlace<Value>(name: string): [Value | undefined, (value: Value) => void] {
  const [, setChanges] = useState(0);
  function change(value: Value) {
    keepPlace(name, value);
    setChanges((changes) => changes + 1);
  }
  return [placeOf(name), change];
}

/** Scrolls a new page to its top, and one that is come back to as far as it was. */
export function useScrollPlace(page: string, loaded: boolean): void {
  useLayoutEffect(() => {
    // On Back, the browser would scroll the page that is being left, and that would be kept as the place.
    history.scrollRestoration = 'manual';
    if (!loaded) return;
    scrollTo(0, placeOf<number>('scrollY') ?? 0);
    const ended = new AbortController();
    for (const event of ['scrollend', 'click'])
      addEventListener(event, () => keepPlace('scrollY', scrollY), { capture: true, signal: ended.signal });
    return () => ended.abort();
  }, [page, loaded]);
}
