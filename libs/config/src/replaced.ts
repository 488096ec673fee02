import type { Destination, Route } from './config';

/** Each of them, after those that it `replaces`. A replaced one keeps its name, and has its successor's settings. */
export function withReplaced<Part extends Route | Destination>(parts: Part[]): Part[] {
  return parts.flatMap((part) => [
    ...(part.replaces ?? []).map((name) => ({ ...part, name, replaces: undefined, replacedBy: part.name })),
    part,
  ]);
}

/** The destination that gets what was meant for the one of this name. */
export function successorOf({ to }: Route, name: string): string {
  return to.find(({ replaces }) => replaces?.includes(name))?.name ?? name;
}
