import { UsageError } from '#core';
import { suggestion } from './suggestion';

export const listed = (list: string | undefined) => list?.split(',').map((name) => name.trim());

/** The names in a comma-separated option, or all that are known. */
export function chosen<Name extends string>(what: string, list: string | undefined, known: readonly Name[]): Name[] {
  const names = (listed(list) as Name[] | undefined) ?? known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return [...new Set(names)];
  throw new UsageError(
    `Unknown ${what} "${unknown}".${suggestion(unknown, [...known]) || ` There are: ${known.join(', ')}.`}`,
  );
}
