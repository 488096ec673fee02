import type { Destination, Route } from '#config';
import { describeSource, describeTarget, isMailbox } from '#connectors';
import type { RouteDescription } from './schemas';

function describeDestination(destination: Destination): RouteDescription['destinations'][number] {
  const { name, target, write, when, key, batch, order, concurrency, rate } = destination;
  const { count, bytes, window, idle, schedule, timezone, message, until, expect } = batch ?? {};
  return {
    ...{ name, kind: target.kind, location: describeTarget(target), format: write.format },
    ...{ when, key, order, concurrency, rate },
    batch: batch && { count, bytes, windowMs: window, idleMs: idle, schedule, timezone, message, until, expect },
  };
}

export function describeRoute(route: Route): RouteDescription {
  const { name, from, read, to, index = {}, ceiling, concurrency, rate, backlog, reply } = route;
  return {
    name,
    format: read.format,
    sources: from.map((source) => ({
      name: source.name,
      kind: source.kind,
      location: describeSource(source, name),
      polled: isMailbox(source),
    })),
    destinations: to.map(describeDestination),
    indexes: Object.keys(index),
    ceiling,
    concurrency,
    rate,
    backlog,
    reply: reply?.destination,
  };
}
