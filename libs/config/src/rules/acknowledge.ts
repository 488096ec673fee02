import { targetTraits } from '#connectors';
import { acknowledgeOf } from '#formats';
import { didYouMean, fault, warning, type Problem, type SettingPath } from '#settings';
import type { Destination, Route } from '../config';
import type { IsWritten } from './destination';

const FOR_ITEMS = [['when'], ['map'], ['batch', 'until'], ['batch', 'expect'], ['batch', 'totals']];
const OWN_WRITE_SETTINGS = ['format', 'newline', 'compress', 'pgp', 'envelope'];

function* destinationProblems(route: Route, destination: Destination, isWritten: IsWritten): Iterable<Problem> {
  const { name, write, target } = destination;
  const at = ['routes', route.name, 'to', name];
  const written = (paths: SettingPath[]) => paths.map((path) => [...at, ...path]).filter(isWritten);
  const role = `${name} gets the acknowledgements and no items`;
  for (const path of written(FOR_ITEMS)) yield fault(path, `applies to items, but ${role}. Remove it.`);
  if (Object.keys(targetTraits(target).params?.expressions ?? {}).length > 0)
    yield fault([...at, target.kind, 'params'], `applies to items, but ${role}. Remove it.`);
  for (const path of written([['key']]))
    yield fault(path, "cannot be set: the key of an acknowledgement is its partner's ID. Remove it.");
  if (route.reply?.destination === name)
    yield fault(['routes', route.name, 'reply', 'destination'], `needs a destination that gets items, but ${role}.`);
  if (write.format !== route.read.format) {
    yield fault([...at, 'write', 'format'], `must be ${route.read.format}, since ${role}. Remove it.`);
    return;
  }
  const echoed = [
    ...Object.keys(write).flatMap((key) => (OWN_WRITE_SETTINGS.includes(key) ? [] : [['write', key]])),
    ...Object.keys(write.envelope as object).flatMap((key) => (key === 'startAt' ? [] : [['write', 'envelope', key]])),
  ];
  for (const path of written(echoed))
    yield fault(path, 'has no effect, because an acknowledgement follows the interchange that it answers. Remove it.');
}

export function* acknowledgeProblems(route: Route, isWritten: IsWritten): Iterable<Problem> {
  const acknowledge = acknowledgeOf(route.read);
  if (!acknowledge) return;
  const at = ['routes', route.name];
  const destination = route.to.find(({ acknowledges }) => acknowledges);
  if (!destination) {
    const names = route.to.map(({ name }) => name);
    const hint = didYouMean(acknowledge.to, names) || ` It has ${names.join(', ')}.`;
    yield fault([...at, 'read', 'acknowledge', 'to'], `is not a destination of this route.${hint}`);
    return;
  }
  yield* destinationProblems(route, destination, isWritten);
  if (route.to.length === 1 && route.drop === undefined) {
    yield warning(
      [...at, 'to'],
      `has only ${destination.name}, which gets no items, so each would be accepted and become a dead letter. Add a destination, or drop: 'true'.`,
    );
  }
}
