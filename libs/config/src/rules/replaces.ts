import { fault, type Problem, type SettingPath } from '#settings';
import type { Destination, Route } from '../config';

function* problemsAmong(parts: (Route | Destination)[], at: SettingPath): Iterable<Problem> {
  const successors = new Map<string, string>();
  for (const { name, replaces = [] } of parts) {
    for (const replaced of replaces) {
      const rival = successors.get(replaced);
      successors.set(replaced, name);
      if (parts.some((part) => part.name === replaced))
        yield fault(
          [...at, name, 'replaces'],
          `names ${replaced}, which is still configured. Remove one or the other.`,
        );
      else if (rival) yield fault([...at, name, 'replaces'], `names ${replaced}, which ${rival} replaces already.`);
    }
  }
}

/** The work of a route or destination that is gone can have only one successor. */
export function* replacesProblems(routes: Route[]): Iterable<Problem> {
  yield* problemsAmong(routes, ['routes']);
  for (const { name, to } of routes) yield* problemsAmong(to, ['routes', name, 'to']);
}
