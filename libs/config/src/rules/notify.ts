import { didYouMean, fault, type Problem } from '#settings';
import type { WrittenConfig } from '../config';

function canBeDecoded(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

export function* notifyProblems(channels: WrittenConfig['notify'], known: string[]): Iterable<Problem> {
  for (const [name, { routes, webhook, mail }] of Object.entries(channels)) {
    const at = ['notify', name];
    if (routes?.length === 0) yield fault([...at, 'routes'], 'must not be empty. Remove it to be told of every route.');
    for (const route of routes?.filter((route) => !known.includes(route)) ?? [])
      yield fault([...at, 'routes'], `names ${route}, which is not a route.${didYouMean(route, known)}`);

    const { hostname, username, password } = new URL(mail?.url ?? (webhook as string));
    const urlAt = mail ? [...at, 'mail', 'url'] : [...at, 'webhook'];
    if (!hostname) yield fault(urlAt, "needs the server's name.");
    if (!canBeDecoded(username + password)) yield fault(urlAt, 'has a % in its user or password. Write it as %25.');
  }
}
