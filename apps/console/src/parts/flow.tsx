import type { RouteDescription, RouteStatus, Trouble } from '#api';
import { rateNow, total } from '../live-figures';
import { toneOf } from '../troubles';
import { count, counted, duration, noun, roughly } from '../wording';

interface Stage {
  name: string;
  meaning: string;
  value: number;
  note: string;
  /** Work is coming into it. */
  fed?: boolean;
  tone?: string;
}

/** The stage at which a trouble holds work up, if any. */
function stageOf({ id, kind }: Trouble): string | undefined {
  if (id === 'unserved:poller' || id.startsWith('problem:source ')) return 'Parked';
  return ['dead', 'late', 'rejected', 'overdue'].includes(kind) || id === 'unserved:gateway' ? undefined : 'Waiting';
}

function toneAt({ troubles }: RouteStatus, stage: string): string | undefined {
  const worst = troubles.find((trouble) => stageOf(trouble) === stage);
  return worst && toneOf(worst);
}

function stagesOf(route: RouteStatus, description?: RouteDescription): Stage[] {
  const [taking, delivering] = [rateNow(route.name, 'items'), rateNow(route.name, 'delivered')];
  const polls = description?.sources.some(({ polled }) => polled);
  const hasDestination = Object.keys(route.destinations).length > 0;
  const held = total(route, 'held');
  const delivered = total(route, 'delivered');
  const age = route.backlogAgeMs >= 1000 ? `oldest ${duration(route.backlogAgeMs)}` : noun(route.backlog.items, 'item');
  return [
    {
      name: 'Parked',
      meaning: 'Files that are still in the mailboxes, those that wait for a marker too',
      value: route.parked,
      note: polls ? noun(route.parked, 'file') : 'no mailbox',
      tone: toneAt(route, 'Parked'),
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
      tone: toneAt(route, 'Waiting'),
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
      value: delivered,
      note: delivering > 0 ? `${roughly(delivering)}/s` : hasDestination ? noun(delivered, 'item') : 'no destination',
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
