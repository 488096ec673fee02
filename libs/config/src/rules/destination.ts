import { problemsOf } from '#connectors';
import { formatNamed } from '#formats';
import { fault, warning, type Problem, type SettingPath } from '#settings';
import type { Destination, Route } from '../config';
import { batchProblems } from './batch';

/** Whether the file sets this, as opposed to leaving it to its default. */
export type IsWritten = (path: SettingPath) => boolean;

function* rawProblems({ read, split }: Route, { map, write }: Destination, at: SettingPath): Iterable<Problem> {
  const format = [...at, 'write', 'format'];
  if (read.format === 'raw' && write.format !== 'raw' && !map) {
    yield fault(
      format,
      "would lose the content, because a raw message has no fields. Write raw, or set the route's read.format.",
    );
  }
  if (write.format !== 'raw') return;
  if (typeof map === 'object') {
    yield fault([...at, 'map'], 'gives fields, which cannot be written as raw. Remove it, or set write.format.');
  } else if (read.format !== 'raw' && !map && !split) {
    const message = `is raw, which takes only raw messages and text, but the route reads ${read.format}. To pass files on unchanged, set read.format to raw.`;
    yield { path: format, message, warning: !!formatNamed(read.format).hasTextItems };
  }
}

/** The writer itself refuses a total that is read and not defined. */
function* totalProblems({ batch, write }: Destination, at: SettingPath): Iterable<Problem> {
  for (const name of Object.keys(batch?.totals ?? {})) {
    if (new RegExp(`totals\\.\`?${name}\\b`).test(JSON.stringify(write))) continue;
    yield warning(
      [...at, 'batch', 'totals', name],
      `is never written. Use $batch.totals.${name} in the header or trailer of a fixed layout.`,
    );
  }
}

export function* destinationProblems(route: Route, destination: Destination, isWritten: IsWritten): Iterable<Problem> {
  const { name, key, batch, order, concurrency, retry, target } = destination;
  const at = ['routes', route.name, 'to', name];
  if (batch) yield* batchProblems(batch, [...at, 'batch']);
  yield* problemsOf(target, 'target', [...at, target.kind]);
  yield* rawProblems(route, destination, at);
  yield* totalProblems(destination, at);
  if (order === 'key' && !key && !destination.acknowledges && concurrency > 1 && isWritten([...at, 'concurrency'])) {
    yield warning(
      [...at, 'concurrency'],
      'has no effect: order allows one delivery at a time for each key, and there is no key. Set a key, or order: none.',
    );
  }
  if (retry.delay > retry.maxDelay && isWritten([...at, 'retry', 'delay'])) {
    yield warning([...at, 'retry', 'delay'], 'is cut short by maxDelay. Raise maxDelay.');
  }
}
