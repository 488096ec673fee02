import type { RouteDescription, RouteStatus } from '#api';
import { rateNow, total } from '../history';
import { count, counted, duration, roughly } from '../wording';

interface Stage {
  name: string;
  meaning: string;
  value: number;
  note: string;
  /** Work is coming into it. */
  fed?: boolean;
  tone?: string;
}

function stagesOf(route: RouteStatus, description?: RouteDescription): Stage[] {
  const [taking, delivering] = [rateNow(route.name, 'items'), rateNow(route.name, 'delivered')];
  const polls = description?.sources.some(({ polled }) => polled);
  const [held, destinations] = [total(route, 'held'), Object.values(route.destinations)];
  const blocked = held > 0 || destinations.some(({ outage }) => outage);
  const slowed = route.paused || (route.backlog.items > 0 && destinations.some(({ error }) => error));
  const age = route.backlog.items > 0 && route.oldestAgeMs >= 1000 ? `oldest ${duration(route.oldestAgeMs)}` : 'items';
  return [
    {
      name: 'Parked',
      meaning: 'Files that are still in the mailboxes',
      value: route.parked,
      note: polls ? 'files' : 'no mailbox',
      tone: route.problems.some(({ subject }) => subject.startsWith('source')) ? 'bad' : undefined,
    },
    {
      name: 'In flight',
      meaning: 'Files that are taken and not yet stored',
      value: route.inFlight,
      note: polls && description ? `of ${counted(description.ceiling, 'file')}` : 'no mailbox',
      fed: polls && taking > 0,
    },
    {
      name: 'Waiting',
      meaning: 'Items that wait for a worker or a receiver',
      value: route.backlog.items,
      note: held > 0 ? `and ${count(held)} held` : age,
      fed: taking > 0,
      tone: blocked ? 'bad' : slowed ? 'warn' : undefined,
    },
    {
      name: 'Open batches',
      meaning: 'Batches that are still filling',
      value: route.openBatches,
      note: 'filling',
      fed: taking > 0,
    },
    {
      name: 'Delivered',
      meaning: 'Items that a receiver has taken',
      value: total(route, 'delivered'),
      note: delivering > 0 ? `${roughly(delivering)}/s` : 'items',
      fed: delivering > 0,
      tone: 'good',
    },
  ];
}

export function Flow({ route, description }: { route: RouteStatus; description?: RouteDescription }) {
  return (
    <ol class="flow" aria-label={`The flow of ${route.name}`}>
      {stagesOf(route, description).map(({ name, meaning, value, note, fed, tone }) => (
        <li key={name} class={fed ? 'fed' : undefined}>
          <div
            class={`stage ${tone === 'good' && value === 0 ? '' : (tone ?? (value > 0 ? 'busy' : ''))}`}
            title={meaning}
          >
            <span>{name}</span>
            <strong title={count(value)}>{value < 1e6 ? count(value) : roughly(value)}</strong>
            <small>{note}</small>
          </div>
        </li>
      ))}
    </ol>
  );
}
