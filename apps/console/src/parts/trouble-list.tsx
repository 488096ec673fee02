import type { BatchPage, CausePage, DeadPage } from '#api';
import { apiPath } from '../api';
import { useReading, useSlice } from '../reading';
import type { Trouble } from '../troubles';
import { count, visible } from '../wording';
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

function HeldCause({ route }: { route: string }) {
  const { data } = useReading<BatchPage>(apiPath(['routes', route, 'batches'], { state: 'held', limit: 1 }));
  return <>{visible(data?.entries[0]?.cause ?? '')}</>;
}

export function TroubleList({ troubles }: { troubles: Trouble[] }) {
  const page = useSlice(troubles, SHOWN);
  return (
    <Panel title="Needs attention" aside={<span class="muted">{count(troubles.length)}</span>}>
      <ul class="troubles">
        {page.entries.map(({ route = '', tone, label, what, cause, causeIn, link, removed }, at) => (
          <li key={`${route} ${label} ${at}`}>
            <a href={link}>
              <Badge tone={tone}>{label}</Badge>
              <strong>{route}</strong>
              <span>{visible(what)}</span>
              <span class="cause">
                {causeIn === 'dead' && <DeadCause route={route} />}
                {causeIn === 'held' && <HeldCause route={route} />}
                {cause && visible(cause)}
              </span>
            </a>
            {removed && <DiscardRemoved route={route} {...removed} />}
          </li>
        ))}
      </ul>
      <Pager of={page} />
    </Panel>
  );
}
