import { didYouMean } from '#settings';

/** What to say of each name in a setting's list that is not a route. */
export function unknownRoutes(listed: string[] | undefined, known: string[]): string[] {
  return (listed ?? [])
    .filter((name) => !known.includes(name))
    .map((name) => `names ${name}, which is not a route.${didYouMean(name, known)}`);
}
