import { setTimeout as sleep } from 'node:timers/promises';
import { formatSize, MiB } from '#core';
import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { countLines } from '../remote/acknowledgements';
import { at, Client, remoteOptions, UnreachableError } from '../remote/client';
import { print } from '../remote/output';
import { troubleLines } from '../remote/troubles';
import { table } from '../terminal';

const WATCH_EVERY_MS = 1000;
const CLEAR_SCREEN = '\x1b[H\x1b[J';

const usage = {
  name: 'status',
  description: 'Shows what each route has taken, holds and has delivered, what stands in its way, and the processes.',
  operands: ['[ROUTE]'],
  options: { ...remoteOptions, watch: { description: 'Show it again every second, until Ctrl-C', short: 'w' } },
  examples: ['millrace status', 'millrace status orders --watch'],
} as const;

function age(ms: number): string {
  const [unit, unitMs] = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 }).find(
    ([, size]) => ms >= 2 * size,
  ) ?? ['s', 1000];
  return `${Math.floor(ms / unitMs)}${unit}`;
}

/** What each route holds of the store's memory, where that is much. */
function memoryLines(routes: Api.RouteStatus[]): string[] {
  return routes.flatMap(({ name, memory }) => {
    const large = Object.entries(memory).filter(([, bytes]) => bytes >= MiB);
    const kinds = large.sort(([, a], [, b]) => b - a).map(([kind, bytes]) => `${kind} ${formatSize(bytes)}`);
    return kinds.length > 0 ? `${name} holds: ${kinds.join(', ')}.` : [];
  });
}

function processLines(processes: Api.Process[]): string[] {
  return table([
    ['HOST', 'PID', 'ROLES', 'ROUTES', 'STARTED', 'VERSION', 'LOADED', ''],
    ...processes.map(({ host, pid, roles, routes, once, startedAt, version, loadedAt, outdated, refused }) => [
      ...[host, String(pid), roles.join(',') + (once ? ' (--once)' : '')],
      ...[routes?.join(',') ?? 'all', startedAt, version ?? '', loadedAt ?? ''],
      refused ? 'reload refused' : outdated ? 'outdated' : '',
    ]),
  ]);
}

function troublesOf(route: Api.RouteStatus): string[] {
  return route.troubles.flatMap((trouble) => troubleLines(trouble, route));
}

function linesOf(routes: Api.RouteStatus[], processes: Api.Process[], otherTroubles: string[] = []): string[] {
  const troubles = [...routes.flatMap(troublesOf), ...otherTroubles];
  return [
    ...table([
      ['ROUTE', 'PARKED', 'IN FLIGHT', 'MESSAGES', 'ITEMS', 'DROPPED', 'DUPLICATES', 'DEAD', 'BACKLOG', 'OLDEST'],
      ...routes.map((route) => [
        ...[route.name, route.parked, route.inFlight, route.messages, route.items, route.dropped, route.duplicates],
        ...[route.dead, route.backlog.items, route.oldestAgeMs > 0 ? age(route.oldestAgeMs) : ''],
      ]),
    ]),
    '',
    ...table([
      ['DESTINATION', 'PENDING', 'HELD', 'DELIVERED', 'BATCHES'],
      ...routes.flatMap(({ name, destinations }) =>
        Object.entries(destinations).map(([to, { pending, held, delivered, batches }]) => [
          `${name} > ${to}`,
          pending,
          held,
          delivered,
          batches,
        ]),
      ),
    ]),
    '',
    ...countLines(routes),
    ...processLines(processes),
    '',
    ...(troubles.length > 0 ? troubles : ['Nothing is stuck.']),
    ...memoryLines(routes),
  ];
}

/** Gives what scripts get, and the lines for a person. */
async function look(client: Client, route: string | undefined): Promise<[unknown, string[]]> {
  if (route !== undefined) {
    const status = await client.get<Api.RouteStatus>(at`/api/routes/${route}`);
    const processes = await client.get<Api.Process[]>('/api/processes');
    const serving = processes.filter(({ routes }) => routes?.includes(route) ?? true);
    return [status, linesOf([status], serving)];
  }
  const { routes, removedRoutes, store, troubles, processes } = await client.get<Api.Overview>('/api/overview');
  const others = [...removedRoutes.flatMap(troublesOf), ...troubles.flatMap((trouble) => troubleLines(trouble))];
  const memory = `The store uses ${formatSize(store.usedBytes)} of ${formatSize(store.limitBytes)}.`;
  return [routes, [...linesOf(routes, processes, others), memory]];
}

export async function main(args: string[]): Promise<number> {
  const {
    options,
    operands: [route],
  } = parseCommandLine(usage, args);
  const client = new Client(options);
  const redraws = options.watch && !options.json && process.stdout.isTTY;
  for (let first = true; first || options.watch; first = false) {
    if (!first) await sleep(WATCH_EVERY_MS);
    try {
      const [answer, lines] = await look(client, route);
      if (redraws) process.stdout.write(CLEAR_SCREEN);
      print(options.json, answer, () => (options.watch ? [new Date().toISOString(), ...lines, ''] : lines));
    } catch (error) {
      // A watch outlasts a restart of the gateway or the store.
      if (first || !(error instanceof UnreachableError)) throw error;
      console.error(redraws ? CLEAR_SCREEN + error.message : error.message);
    }
  }
  return 0;
}
