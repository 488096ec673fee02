import { setTimeout as sleep } from 'node:timers/promises';
import { formatSize, MiB } from '#core';
import type { Api } from '#gateway';
import { parseCommandLine } from '../options';
import { at, Client, remoteOptions, UnreachableError } from '../remote/client';
import { print } from '../remote/output';
import { asText, counted, table } from '../terminal';

const WATCH_EVERY_MS = 1000;
const CLEAR_SCREEN = '\x1b[H\x1b[J';

const usage = {
  name: 'status',
  description: 'Shows what each route has taken, holds and has delivered, and what stands in its way.',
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

function removedLine(subject: string, operands: string): string {
  const ways = `Name it in another's "replaces", or run "millrace discard ${operands}".`;
  return `${subject} has work left, but is no longer in the configuration. ${ways}`;
}

function destinationObstacles(name: string, to: string, status: Api.RouteStatus['destinations'][string]) {
  const { error, failing, retryAt, removed, waitsFor, pending } = status;
  if (removed) return [removedLine(`${name} to ${to}`, `${name} ${to}`)];
  if (pending === 0) return [];
  return [
    error && `${name} to ${to}: ${error}${retryAt ? ` (next try at ${retryAt})` : ''}`,
    failing && `  "millrace retry ${name}" tries now. "millrace held skip ${name} ${failing}" gives that batch up.`,
    waitsFor && `${name} to ${to} waits until ${waitsFor}, which it replaces, has nothing left.`,
  ];
}

function obstacles(route: Api.RouteStatus, descriptions: Api.RouteDescription[]): string[] {
  const { name, paused, heldBatches, dead, backlog, problems, destinations } = route;
  const limit = descriptions.find((description) => description.name === name)?.backlog;
  const isFull = limit && (backlog.items >= limit.items || backlog.bytes >= limit.bytes);
  return [
    isFull && `${name} has stopped intake, as its backlog is full: files stay where they are, and callers get 429.`,
    paused && `${name} is paused. "millrace resume ${name}" restarts it.`,
    heldBatches > 0 &&
      `${name} has ${counted(heldBatches, 'held batch', 'held batches')}. See "millrace held list ${name}".`,
    dead > 0 && `${name} has ${counted(dead, 'dead letter')}. See "millrace dead causes ${name}".`,
    ...problems.map(
      ({ subject, step, error, since }) => `${name}: ${subject}: ${step} has failed since ${since}: ${error}`,
    ),
    ...Object.entries(destinations).flatMap(([to, status]) => destinationObstacles(name, to, status)),
  ].flatMap((line) => (line ? asText(line) : []));
}

/** What each route holds of the store's memory, where that is much. */
function memoryLines(routes: Api.RouteStatus[]): string[] {
  return routes.flatMap(({ name, memory }) => {
    const large = Object.entries(memory).filter(([, bytes]) => bytes >= MiB);
    const kinds = large.sort(([, a], [, b]) => b - a).map(([kind, bytes]) => `${kind} ${formatSize(bytes)}`);
    return kinds.length > 0 ? `${name} holds: ${kinds.join(', ')}.` : [];
  });
}

function routeLines(routes: Api.RouteStatus[], descriptions: Api.RouteDescription[]): string[] {
  const notes = [...routes.flatMap((route) => obstacles(route, descriptions)), ...memoryLines(routes)];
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
    ...(notes.length > 0 ? ['', ...notes] : []),
  ];
}

/** Gives what scripts get, and the lines for a person. */
async function look(client: Client, route: string | undefined): Promise<[unknown, string[]]> {
  if (route !== undefined) {
    const status = await client.get<Api.RouteStatus>(at`/api/routes/${route}`);
    const description = await client.get<Api.RouteDescription>(at`/api/routes/${route}/description`);
    return [status, routeLines([status], [description])];
  }
  const { routes, descriptions, removedRoutes, store } = await client.get<Api.Overview>('/api/overview');
  const removed = removedRoutes.map(({ name }) => removedLine(name, name));
  const memory = `The store uses ${formatSize(store.usedBytes)} of ${formatSize(store.limitBytes)}.`;
  return [routes, [...routeLines(routes, descriptions), '', ...removed, memory]];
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
