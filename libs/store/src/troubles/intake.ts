import { counted, formatSize } from '#core';
import type { Problem } from '../operating/problems';
import type { Judge, Trouble } from './trouble';

/** A folder that cannot be found fails every delivery, so it shows as its receiver's trouble. */
const SHOWN_AS_A_FAILING_RECEIVER = 'finding its folder';
const NEARLY_FULL = 0.9;

export function troubleOfProblem({ subject, step, error, since }: Problem): Trouble | undefined {
  if (step === SHOWN_AS_A_FAILING_RECEIVER) return undefined;
  return {
    id: `problem:${subject}:${step}`,
    kind: 'problem',
    severity: 'critical',
    label: 'Failing',
    what: `${subject}: ${step} keeps failing`,
    cause: error,
    destination: /^destination (.+)/.exec(subject)?.[1],
    since,
  };
}

export const problems: Judge = ({ status }) => status.problems.flatMap((problem) => troubleOfProblem(problem) ?? []);

/** A warning, as a large file or a `rate` fills the backlog by design. Any fault behind it is a trouble of its own. */
export const fullBacklog: Judge = ({ status: { backlog }, route }) => {
  if (backlog.items < route.backlog.items && backlog.bytes < route.backlog.bytes) return [];
  return [
    {
      id: 'full',
      kind: 'full',
      severity: 'warning',
      label: 'Backlog full',
      what: 'Intake has stopped: files stay where they are, and callers get 429',
      cause: `The backlog is full, with ${counted(backlog.items, 'item')} in ${formatSize(backlog.bytes)}.`,
    },
  ];
};

export const DEAD_LETTERS = { id: 'dead', kind: 'dead', severity: 'warning', label: 'Dead letters' } as const;

export const deadLetters: Judge = ({ status: { dead } }) =>
  dead > 0 ? [{ ...DEAD_LETTERS, what: counted(dead, 'dead letter') }] : [];

/** The troubles that belong to no route. */
export function storeTroubles(usedBytes: number, limitBytes: number): Trouble[] {
  if (usedBytes <= limitBytes * NEARLY_FULL) return [];
  return [
    {
      id: 'full',
      kind: 'full',
      severity: 'critical',
      label: 'Store full',
      what: `The store uses ${formatSize(usedBytes)} of ${formatSize(limitBytes)}`,
      cause: 'Intake stops at the limit. Clear the backlog or dead letters, or raise store.memory.',
    },
  ];
}
