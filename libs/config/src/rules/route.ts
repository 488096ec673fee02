import { isMailbox, problemsOf, pushUseOf, targetTraits } from '#connectors';
import { isEdi } from '#formats';
import { didYouMean, fault, warning, type Problem, type SettingPath } from '#settings';
import type { Reply, Route } from '../config';
import { acknowledgeProblems } from './acknowledge';
import { cronProblems } from './cron';
import { destinationProblems, type IsWritten } from './destination';

function* sourceProblems({ name, from, reply }: Route): Iterable<Problem> {
  const names = new Set<string>();
  for (const [index, source] of from.entries()) {
    const at = ['routes', name, 'from', index, source.kind];
    if (names.has(source.name))
      yield fault([...at, 'name'], `must be unique, and another source is named ${source.name}.`);
    names.add(source.name);
    yield* problemsOf(source, isMailbox(source) ? 'mailbox' : 'push', at);
    if (reply) yield* pushUseOf(source)?.checkWithReply?.(source, at) ?? [];
    if (isMailbox(source) && source.archiveFor && source.after !== 'archive')
      yield warning([...at, 'archiveFor'], `has no effect with after: ${source.after}.`);
    const whyOnlyOne = pushUseOf(source)?.whyOnlyOne?.(name);
    if (whyOnlyOne && from.slice(0, index).some(({ kind }) => kind === source.kind))
      yield fault(at, `is a second ${source.kind} source, but ${whyOnlyOne}. Move it to a route of its own.`);
  }
}

function* replyProblems({ from, to }: Route, reply: Reply, route: SettingPath): Iterable<Problem> {
  if (!from.some((source) => pushUseOf(source)?.canReply)) {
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
  const { responds, results } = targetTraits(target);
  if (batch && responds && !results) {
    yield fault(
      [...route, 'to', name, target.kind],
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
    for (const setting of [['group'], ['split'], ['schema'], ['read', 'types']].filter((path) =>
      isWritten([...at, ...path]),
    )) {
      yield fault([...at, ...setting], 'needs fields, and a raw message has none. Remove it, or set read.format.');
    }
  }
  const { members, compress = route.read.format === 'raw' ? 'none' : 'zip' } = route.read;
  if (members !== undefined && compress !== 'zip')
    yield fault([...at, 'read', 'members'], 'applies only to zip archives. Remove it, or set compress to zip.');
  if (route.to.length === 0 && !isEdi(route.read))
    yield fault([...at, 'to'], 'is missing. Name at least one destination.');
  if (route.to.length === 0 && route.read.passUnmatched)
    yield fault([...at, 'read', 'passUnmatched'], 'needs a destination to pass them to. Add one, or remove it.');
  if (route.index?.next)
    yield fault([...at, 'index', 'next'], 'is a name that searches use for paging. Choose another.');
  if (route.due) yield* cronProblems('by', route.due.by, route.due.timezone, [...at, 'due']);
  if (route.reply) yield* replyProblems(route, route.reply, at);
  yield* acknowledgeProblems(route, isWritten);
  for (const destination of route.to) yield* destinationProblems(route, destination, isWritten);
}
