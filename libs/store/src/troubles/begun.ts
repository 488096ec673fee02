import type { RouteEvent } from '../events/events';
import { answerTrouble } from './answers';
import { DEAD_LETTERS, troubleOfProblem } from './intake';
import { LATE } from './late';
import { heldFor, receiverDown } from './receivers';
import type { Trouble } from './trouble';

/** The trouble whose start an event marks, as far as the event describes it. It has the id that the judges give it. */
export function troubleBegunBy(event: RouteEvent): Trouble | undefined {
  const since = new Date(event.atMs).toISOString();
  switch (event.kind) {
    case 'outage':
      return {
        ...receiverDown(event.destination),
        what: `Deliveries to ${event.destination} failed`,
        cause: event.error,
        since,
      };
    case 'held':
      return { ...heldFor(event.destination), what: `A batch for ${event.destination} was held`, since };
    case 'dead':
      return { ...DEAD_LETTERS, what: 'Items or messages became dead letters', since };
    case 'late':
      return { ...LATE, what: 'What was due did not come in time', since };
    case 'rejected':
    case 'overdue': {
      const fate = event.kind === 'rejected' ? 'rejected' : 'not acknowledged in time';
      const what = `An interchange sent to ${event.destination} was ${fate}`;
      return { ...answerTrouble(event.kind, event.destination), what, since };
    }
    case 'problem':
      return troubleOfProblem({ ...event, since });
    default:
      return undefined;
  }
}
