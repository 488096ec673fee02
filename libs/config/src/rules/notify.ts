import { fault, type Problem } from '#settings';
import type { WrittenConfig } from '../config';
import { unknownRoutes } from './route-names';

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
    for (const text of unknownRoutes(routes, known)) yield fault([...at, 'routes'], text);

    const { hostname, username, password, pathname, hash } = new URL(mail?.url ?? (webhook as string));
    const urlAt = mail ? [...at, 'mail', 'url'] : [...at, 'webhook'];
    if (!hostname) yield fault(urlAt, "needs the server's name.");
    // In `smtp://ann:12/ab@host`, the server would be `ann`, and its port the start of the password.
    if (mail && (pathname.length > 1 || hash))
      yield fault(urlAt, 'must have no path. In a user or password, write / as %2F and # as %23.');
    if (!canBeDecoded(username + password)) yield fault(urlAt, 'has a % in its user or password. Write it as %25.');
  }
}
