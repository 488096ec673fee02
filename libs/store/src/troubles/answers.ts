import { counted } from '#core';
import { isoOf, type Judge, type Trouble } from './trouble';

const LABELS = { rejected: 'Rejected', overdue: 'Overdue' };

export function answerTrouble(kind: keyof typeof LABELS, destination: string): Omit<Trouble, 'what'> {
  return { id: `${kind}:${destination}`, kind, severity: 'warning', label: LABELS[kind], destination };
}

/** Also for a destination that has left the configuration, since what it sent has still not arrived. */
export const badAnswers: Judge = ({ figures }) =>
  Object.entries(figures.destinations).flatMap(([name, destination]) => {
    if (!destination?.interchanges) return [];
    const { open, sinceMs } = destination.interchanges;
    const { rejected = 0, partial = 0, overdue = 0 } = open;
    const trouble = (kind: keyof typeof LABELS, count: number, fate: string): Trouble[] => {
      const what = `${counted(count, 'interchange')} sent to ${name} ${count === 1 ? 'was' : 'were'} ${fate}`;
      return count > 0 ? [{ ...answerTrouble(kind, name), what, since: isoOf(sinceMs[kind]) }] : [];
    };
    return [
      ...trouble('rejected', rejected + partial, partial > 0 ? 'rejected, wholly or in part' : 'rejected'),
      ...trouble('overdue', overdue, 'not acknowledged in time'),
    ];
  });
