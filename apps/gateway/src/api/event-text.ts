import { counted, ROLES } from '#core';
import type { Action, ProcessEvent, RouteEvent } from '#store';

type Kind = RouteEvent['kind'];
type Texts<Kinds extends Kind> = { [Own in Kinds]: (event: RouteEvent & { kind: Own }) => string };

const NOUNS = {
  batches: ['batch', 'batches'],
  letters: ['dead letter', 'dead letters'],
  items: ['item', 'items'],
  jobs: ['job', 'jobs'],
  interchanges: ['interchange', 'interchanges'],
} as const;

const forDestination = ({ destination }: Action) => (destination ? ` for ${destination}` : '');

/** What an action took, such as `3 dead letters`. */
function objectOf(action: Action): string {
  const { of = 'items', count = 1 } = action;
  if (of === 'route') return `the removed route, with ${counted(count, 'item or message', 'items and messages')}`;
  const [one, many] = NOUNS[of];
  return counted(count, one, many) + forDestination(action);
}

function processOf({ host, pid, roles, once }: ProcessEvent): string {
  const what = once
    ? 'A run with --once'
    : roles.length === ROLES.length
      ? 'Millrace'
      : `Millrace (${roles.join(', ')})`;
  return `${what} on ${host}, process ${pid},`;
}

const TROUBLES: Texts<Exclude<Kind, Action['kind'] | ProcessEvent['kind']>> = {
  outage: ({ destination, error }) => `${destination} is down: ${error}`,
  recovered: ({ destination }) => `${destination} is back`,
  held: ({ destination }) => `A batch for ${destination} is held`,
  'held-over': ({ destination }) => `No batch for ${destination} is held any more`,
  dead: () => 'The route has dead letters',
  'dead-over': () => 'No dead letters are left',
  late: () => 'What is due has not come',
  'late-over': () => 'The route is no longer late',
  rejected: ({ destination }) => `An interchange sent to ${destination} is rejected`,
  'rejected-over': ({ destination }) => `No rejected interchange is left for ${destination}`,
  overdue: ({ destination }) => `The acknowledgement of an interchange sent to ${destination} is overdue`,
  'overdue-over': ({ destination }) => `No acknowledgement is overdue for ${destination} any more`,
  problem: ({ subject, step, error }) => `${subject}: ${step} fails: ${error}`,
  'problem-over': ({ subject, step }) => `${subject}: ${step} no longer fails`,
};

const ACTIONS: Texts<Exclude<Action['kind'], 'download'>> = {
  pause: (action) => `Paused delivery${forDestination(action)}`,
  resume: (action) => `Resumed delivery${forDestination(action)}`,
  flush: ({ actor }) => (actor ? 'Sealed the open batches' : 'A run with --once sealed the open batches'),
  retry: (action) => `Retried ${action.of ? objectOf(action) : `the failed deliveries${forDestination(action)}`}`,
  skip: (action) => `Skipped ${objectOf(action)}`,
  correct: (action) => `Corrected ${objectOf(action)}`,
  restore: (action) => `Restored the original of ${objectOf(action)}`,
  discard: (action) => `Discarded ${objectOf(action)}`,
  replay: (action) => `Replayed a batch${forDestination(action)} as a new one`,
  resend: (action) => `Sent the documents of an interchange${forDestination(action)} again`,
  dismiss: (action) => `Dismissed ${objectOf(action)}`,
  remove: (action) =>
    `Removed ${action.count === undefined ? `jobs${forDestination(action)}` : objectOf(action)} in /queues`,
  reload: () => 'Asked every process to reload the configuration',
};

const PROCESSES: Texts<ProcessEvent['kind']> = {
  start: (event) => `${processOf(event)} started`,
  stop: (event) => `${processOf(event)} stopped`,
  reloaded: (event) => `${processOf(event)} reloaded the configuration, as version ${event.version}`,
  refused: (event) => `${processOf(event)} refused the configuration`,
};

const TEXTS: Texts<Kind> = {
  ...TROUBLES,
  ...ACTIONS,
  download: ({ name = 'content' }) => `Downloaded ${name}`,
  ...PROCESSES,
};

export const KINDS = Object.keys(TEXTS);

/** Names that stand for several kinds in a filter. */
export const KIND_GROUPS = new Map([
  ['troubles', Object.keys(TROUBLES)],
  ['actions', Object.keys(ACTIONS)],
  ['processes', Object.keys(PROCESSES)],
]);

/** What happened, in plain words. One of a kind that only another version knows is just named. */
export function eventText(event: RouteEvent): string {
  const text = TEXTS[event.kind] as ((event: RouteEvent) => string) | undefined;
  return text?.(event) ?? event.kind;
}
