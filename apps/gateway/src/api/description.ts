import type { Destination, Route, Source, Target } from '#config';
import type { RouteDescription } from './schemas';

/** Of a URL only the origin is shown, since webhooks carry their secret in the path or query. */
function locationOf(place: Exclude<Source, { kind: 'http' }> | Target): string {
  switch (place.kind) {
    case 'folder':
      return place.path;
    case 'sftp':
      return `sftp://${place.host}:${place.port}/${place.path.replace(/^\//, '')}`;
    case 's3':
      return `s3://${place.bucket}/${place.prefix}`;
    case 'http':
      return URL.parse(place.url)?.origin ?? '';
  }
}

function describeDestination(destination: Destination): RouteDescription['destinations'][number] {
  const { name, target, write, when, key, batch, order, concurrency, rate } = destination;
  const { count, bytes, window, idle, schedule, timezone, message, until, expect } = batch ?? {};
  return {
    ...{ name, kind: target.kind, location: locationOf(target), format: write.format },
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
      location: source.kind === 'http' ? `/in/${name}` : locationOf(source),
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
