import type { Reply, Route } from '../config';
import { fault, warning, type Problem, type SettingPath } from '../problem';
import { didYouMean } from '../suggest';
import { connectionProblems } from './connection';
import { destinationProblems, type IsWritten } from './destination';

function* sourceProblems({ name, from }: Route): Iterable<Problem> {
  const names = new Set<string>();
  const firstHttp = from.find(({ kind }) => kind === 'http');
  for (const [index, source] of from.entries()) {
    const at = ['routes', name, 'from', index, source.kind];
    if (names.has(source.name))
      yield fault([...at, 'name'], `must be unique, and another source is named ${source.name}.`);
    names.add(source.name);
    yield* connectionProblems(source, at);
    if (source.kind === 'http') {
      if (source !== firstHttp)
        yield fault(at, `is a second http source, but there is only one /in/${name}. Move it to a route of its own.`);
      if (source.token && source.public)
        yield warning([...at, 'public'], 'has no effect: callers must still send the token.');
    } else {
      if (source.archiveFor && source.after !== 'archive')
        yield warning([...at, 'archiveFor'], `has no effect with after: ${source.after}.`);
    }
  }
}

function* replyProblems({ from, to }: Route, reply: Reply, route: SettingPath): Iterable<Problem> {
  if (!from.some(({ kind }) => kind === 'http')) {
    yield fault([...route, 'reply'], 'needs a caller to answer. Add "- http: {}" under from.');
  }
  const destination = to.find(({ name }) => name === reply.destination);
  if (!destination) {
    const names = to.map(({ name }) => name);
    const hint = didYouMean(reply.destination, names) || ` It has ${names.join(', ')}.`;
    yield fault([...route, 'reply', 'destination'], `is not a destination of this route.${hint}`);
    return;
  }
  const { name, batch, target } = destination;
  if (batch && target.kind === 'http' && !target.results) {
    yield fault(
      [...route, 'to', name, 'http'],
      "needs results.each, because callers share a batch and each must get only its own answer. For a response that is an array, add results: { each: '$' }.",
    );
  }
  if (batch?.window && batch.window >= reply.timeout) {
    yield warning(
      [...route, 'to', name, 'batch', 'window'],
      'is not shorter than reply.timeout, so a lone caller always times out.',
    );
  }
}

export function* routeProblems(route: Route, isWritten: IsWritten): Iterable<Problem> {
  const at = ['routes', route.name];
  yield* sourceProblems(route);
  if (route.read.format === 'raw') {
    for (const setting of [['split'], ['schema'], ['read', 'types']].filter((path) => isWritten([...at, ...path]))) {
      yield fault([...at, ...setting], 'needs fields, and a raw message has none. Remove it, or set read.format.');
    }
  }
  if (route.index?.next)
    yield fault([...at, 'index', 'next'], 'is a name that searches use for paging. Choose another.');
  if (route.reply) yield* replyProblems(route, route.reply, at);
  for (const destination of route.to) yield* destinationProblems(route, destination, isWritten);
}
