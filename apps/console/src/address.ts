import { useEffect, useState } from 'preact/hooks';

type Query = Record<string, string | number | undefined>;

/** A path from its parts, each of which stays one part whatever it holds. */
export function pathOf(parts: string[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
  const search = new URLSearchParams(given).toString();
  return parts.map(encodeURIComponent).join('/') + (search && `?${search}`);
}

/** What a page shows is in its address, after the `#`, so that it can be shared. */
export const linkTo = {
  overview: (query?: Query) => `#/${pathOf([], query)}`,
  route: (name: string) => `#/${pathOf(['routes', name])}`,
  messages: (name: string, query?: Query) => `#/${pathOf(['routes', name, 'messages'], query)}`,
  waiting: (name: string) => `#/${pathOf(['routes', name, 'waiting'])}`,
  held: (name: string) => `#/${pathOf(['routes', name, 'held'])}`,
  delivered: (name: string) => `#/${pathOf(['routes', name, 'delivered'])}`,
  dead: (name: string, cause?: string) => `#/${pathOf(['routes', name, 'dead'], { cause })}`,
  acknowledgements: (query?: Query) => `#/${pathOf(['acknowledgements'], query)}`,
  acknowledgement: (batch: string) => `#/${pathOf(['acknowledgements', batch])}`,
  events: (query?: Query) => `#/${pathOf(['events'], query)}`,
  trace: (id: string) => `#/${pathOf(['trace', id])}`,
  search: (q: string) => `#/${pathOf(['search'], { q })}`,
};

export interface Address {
  parts: string[];
  query: URLSearchParams;
}

function addressOf(hash: string): Address {
  const [, path = '', query] = /^#?\/?([^?]*)(.*)$/s.exec(hash) ?? [];
  try {
    return { parts: path.split('/').filter(Boolean).map(decodeURIComponent), query: new URLSearchParams(query) };
  } catch {
    return { parts: [path], query: new URLSearchParams() };
  }
}

/** The address of this page with some of its query changed. `undefined` takes a name out. */
export function linkWith(changes: Query): string {
  const { parts, query } = addressOf(location.hash);
  return `#/${pathOf(parts, { ...Object.fromEntries(query), ...changes })}`;
}

/** What an address or a form has under these names. An empty value is `undefined`. */
export function valuesIn<Name extends string>(fields: URLSearchParams | FormData, names: readonly Name[]) {
  return Object.fromEntries(names.map((name) => [name, fields.get(name) || undefined])) as Record<
    Name,
    string | undefined
  >;
}

export function useAddress(): Address {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return addressOf(hash);
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Millrace`), [title]);
}
