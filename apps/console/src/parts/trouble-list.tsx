import type { BatchPage, CausePage, DeadPage } from '#api';
import { apiPath } from '../api';
import { nowMs } from '../live-figures';
import { useReading, useSlice } from '../reading';
import type { Trouble } from '../troubles';
import { count, duration, visible } from '../wording';
import { DiscardRemoved } from './mending';
import { Panel } from './panel';
import { Pager } from './states';
import { Badge } from './text';

const SHOWN = 6;

function Example({ route, cause }: { route: string; cause: string }) {
  const { data } = useReading<DeadPage>(apiPath(['routes', route, 'dead'], { cause, limit: 1 }), false);
  return <>{visible(data?.entries[0]?.error ?? cause)}</>;
}

/** A cause has its numbers blanked out, so an error with the most frequent cause says more. */
function DeadCause({ route }: { route: string }) {
  const { data } = useReading<CausePage>(apiPath(['routes', route, 'dead', 'causes'], { limit: 1 }));
  const cause = data?.entries[0]?.cause;
  return (
    <>
      {cause !== undefined && <Example route={route} cause={cause} />}
      {data?.next && ' (and other causes)'}
    </>
  );
}

function HeldCause({ route, destination }: { route: string; destination?: string }) {
  const query = { state: 'held', destination, limit: 1 };
  const { data } = useReading<BatchPage>(apiPath(['routes', route, 'batches'], query));
  return <>{visible(data?.entries[0]?.cause ?? '')}</>;
}

function timesOf({ since, retryAt }: Trouble): string {
  const span = (ms: number) => duration(Math.max(1000, ms));
  const lasted = since ? `, for ${span(nowMs() - Date.parse(since))}` : '';
  return lasted + (retryAt ? `, next try in ${span(Date.parse(retryAt) - nowMs())}` : '');
}

function TroubleRow({ trouble }: { trouble: Trouble }) {
  const { route = '', kind, tone, label, what, cause, destination, link, left } = trouble;
  return (
    <li>
      <a href={link}>
        <Badge tone={tone}>{label}</Badge>
        <strong>{route}</strong>
        <span>{visible(what) + timesOf(trouble)}</span>
        <span class="cause">
          {kind === 'dead' && <DeadCause route={route} />}
          {kind === 'held' && <HeldCause route={route} destination={destination} />}
          {cause && visible(cause)}
        </span>
      </a>
      {left !== undefined && <DiscardRemoved route={route} destination={destination} count={left} />}
    </li>
  );
}

export function TroubleList({ troubles }: { troubles: Trouble[] }) {
  const page = useSlice(troubles, SHOWN);
  return (
    <Panel title="Needs attention" aside={<span class="muted">{count(troubles.length)}</span>}>
      <ul class="troubles">
        {page.entries.map((trouble) => (
          <TroubleRow key={`${trouble.route} ${trouble.id}`} trouble={trouble} />
        ))}
      </ul>
      <Pager of={page} />
    </Panel>
  );
}
