import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import type { Batch, BatchPage } from '#api';
import { nowMs } from '../history';
import { usePages } from '../reading';
import { closingReason, count, counted, duration, size, visible } from '../wording';
import { AllHeldActions, BatchActions } from './mending';
import { Meter, Panel, Table } from './panel';
import { Empty, Loaded, Pager } from './states';
import { IdLink, Key, Time } from './text';

export type ListedState = 'open' | 'pending' | 'held' | 'delivered';

export function Fill({ batch: { count: items, limit } }: { batch: Batch }) {
  if (!limit) return <>{count(items)}</>;
  return (
    <span class="fill">
      <Meter value={items} most={limit} label="Fill" />
      {count(items)} of {count(limit)}
    </span>
  );
}

export function timeLeft({ closesAt, closesBy }: Batch): string {
  if (!closesAt) return 'not by the clock';
  const leftMs = Date.parse(closesAt) - nowMs();
  return `${leftMs < 1000 ? 'now' : `in ${duration(leftMs)}`} (${closesBy})`;
}

function Wait({ batch: { cause, behind, retryAt } }: { batch: Batch }) {
  if (!cause && !behind) return <span class="muted">Its turn</span>;
  return (
    <div class="prose">
      {cause && <div>{visible(cause)}</div>}
      {behind && (
        <div>
          Behind <IdLink id={behind} />
        </div>
      )}
      {retryAt && (
        <div class="muted">
          Next try at <Time at={retryAt} />
        </div>
      )}
    </div>
  );
}

const CELLS = {
  Batch: ({ id }) => <IdLink id={id} />,
  Destination: ({ destination }) => destination,
  Key: ({ key }) => <Key value={key} />,
  Fill: (batch) => <Fill batch={batch} />,
  '#Items': (batch) => count(batch.count),
  '#Size': ({ bytes }) => size(bytes),
  Opened: ({ openedAt }) => <Time at={openedAt} />,
  Closes: timeLeft,
  'Closed by': ({ reason = '', each }) => <span title={closingReason(reason)}>{each ? 'not batched' : reason}</span>,
  Sealed: ({ sealedAt }) => sealedAt && <Time at={sealedAt} />,
  Delivered: ({ finishedAt }) => finishedAt && <Time at={finishedAt} />,
  'Waits for': (batch) => <Wait batch={batch} />,
  Cause: ({ cause = '' }) => <div class="prose">{visible(cause)}</div>,
  Actions: (batch) => <BatchActions batch={batch} />,
} satisfies Record<string, (batch: Batch) => ComponentChildren>;

const LISTS: Record<ListedState, { title: string; columns: (keyof typeof CELLS)[]; none: string }> = {
  open: {
    title: 'Open batches',
    columns: ['Fill', '#Size', 'Opened', 'Closes'],
    none: 'A batch opens with the first item of its key.',
  },
  pending: {
    title: 'Waiting batches',
    columns: ['#Items', 'Sealed', 'Waits for', 'Actions'],
    none: 'A sealed batch shows here until its receiver has taken it.',
  },
  held: {
    title: 'Held batches',
    columns: ['#Items', 'Sealed', 'Cause', 'Actions'],
    none: 'A batch is held when it is incomplete, runs out of attempts, or is refused as a whole.',
  },
  delivered: {
    title: 'Delivered batches',
    columns: ['#Items', '#Size', 'Closed by', 'Delivered', 'Actions'],
    none: 'They show here, the newest first, for as long as traces are kept.',
  },
};

export function BatchList({ route, state, limit = 25 }: { route: string; state: ListedState; limit?: number }) {
  const { title, columns: own, none } = LISTS[state];
  const columns = ['Batch', 'Destination', 'Key', ...own] as const;
  // New deliveries would push a row away just as it is clicked.
  const list = useRef<HTMLDivElement>(null);
  const inUse = () => state === 'delivered' && !!list.current?.querySelector('tbody:hover, :focus-visible');
  const pages = usePages<BatchPage>(['routes', route, 'batches'], { state, limit }, true, inUse);
  const row = (batch: Batch) => (
    <tr key={batch.id}>
      {columns.map((name) => (
        <td key={name} class={name.startsWith('#') || name === 'Actions' ? 'number' : undefined}>
          {CELLS[name](batch)}
        </td>
      ))}
    </tr>
  );
  const { total = 0, asOf } = pages.data ?? {};
  return (
    <Panel
      title={total > 1 ? counted(total, 'held batch', 'held batches') : title}
      aside={total > 1 && <AllHeldActions route={route} total={total} asOf={asOf} />}
    >
      <Loaded reading={pages}>
        {({ entries }) =>
          entries.length > 0 ? (
            <div ref={list}>
              <Table columns={[...columns]}>{entries.map(row)}</Table>
            </div>
          ) : (
            <Empty title={`No ${pages.back ? 'more ' : ''}${title.toLowerCase()}`}>{none}</Empty>
          )
        }
      </Loaded>
      <Pager of={pages} />
    </Panel>
  );
}
