import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import type { Batch, BatchPage } from '#api';
import { nowMs } from '../live-figures';
import { usePages } from '../reading';
import { closingReason, count, counted, duration, sizeSent, visible } from '../wording';
import { AllHeldActions, BatchActions } from './mending';
import { Meter, Panel, Table } from './panel';
import { Empty, Loaded, Pager } from './states';
import { Badge, IdLink, Key, Time } from './text';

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

/** Why a batch or an item has not been delivered. The batch that is ahead of it is a link. */
export function Cause({ of }: { of: Pick<Batch, 'cause' | 'behind' | 'retryAt' | 'closesAt'> }) {
  const { cause = '', behind, retryAt, closesAt } = of;
  const at = behind ? cause.indexOf(behind) : -1;
  return (
    <div class="prose">
      {behind && at >= 0 ? (
        <>
          {visible(cause.slice(0, at))}
          <IdLink id={behind} />
          {visible(cause.slice(at + behind.length))}
        </>
      ) : (
        visible(cause)
      )}
      {(retryAt ?? closesAt) && (
        <div class="muted">
          {retryAt ? 'Next try' : 'Closes'} at <Time at={(retryAt ?? closesAt) as string} />
        </div>
      )}
    </div>
  );
}

/** For a run, the first of its files. */
export function FileName({ batch: { name, each, delivered = 0 } }: { batch: Batch }) {
  if (name === undefined) return null;
  return (
    <>
      <code class="file-name">{visible(name)}</code>
      {each && delivered > 1 && <span class="muted"> and {count(delivered - 1)} more</span>}
    </>
  );
}

function Taken({ batch: { count: items, delivered = 0, dead } }: { batch: Batch }) {
  if (delivered === items) return <>{count(items)}</>;
  return (
    <>
      {dead && <Badge tone="bad">{`${count(dead)} dead`}</Badge>} {count(delivered)} of {count(items)}
    </>
  );
}

const CELLS = {
  Batch: (batch) => (
    <>
      <IdLink id={batch.id} />
      {batch.name !== undefined && (
        <div class="prose">
          <FileName batch={batch} />
        </div>
      )}
    </>
  ),
  Destination: ({ destination }) => destination,
  Key: ({ key }) => <Key value={key} />,
  Fill: (batch) => <Fill batch={batch} />,
  '#Items': (batch) => (batch.finishedAt ? <Taken batch={batch} /> : count(batch.count)),
  '#Size': ({ bytes, compress }) => sizeSent(bytes, compress),
  Opened: ({ openedAt }) => <Time at={openedAt} />,
  Closes: timeLeft,
  'Closed by': ({ reason = '', each }) => <span title={closingReason(reason)}>{each ? 'not batched' : reason}</span>,
  Sealed: ({ sealedAt }) => sealedAt && <Time at={sealedAt} />,
  Delivered: ({ finishedAt }) => finishedAt && <Time at={finishedAt} />,
  'Waits for': (batch) => <Cause of={batch} />,
  Cause: (batch) => <Cause of={batch} />,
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

interface Props {
  route: string;
  state: ListedState;
  limit?: number;
  /** For delivered batches. */
  filter?: { destination?: string; from?: string; to?: string };
  aside?: ComponentChildren;
  /** Above the list. */
  children?: ComponentChildren;
}

export function BatchList({ route, state, limit = 25, filter = {}, aside, children }: Props) {
  const { title, columns: own, none } = LISTS[state];
  const columns = ['Batch', 'Destination', 'Key', ...own] as const;
  // New deliveries would push a row away just as it is clicked.
  const list = useRef<HTMLDivElement>(null);
  const inUse = () => state === 'delivered' && !!list.current?.querySelector('tbody:hover, :focus-visible');
  const pages = usePages<BatchPage>(['routes', route, 'batches'], { state, limit, ...filter }, true, inUse);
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
      aside={total > 1 ? <AllHeldActions route={route} total={total} asOf={asOf} /> : aside}
    >
      {children}
      <Loaded reading={pages}>
        {({ entries }) =>
          entries.length > 0 ? (
            <div ref={list}>
              <Table columns={[...columns]}>{entries.map(row)}</Table>
            </div>
          ) : (
            <Empty title={`No ${pages.back ? 'more ' : ''}${title.toLowerCase()}`}>
              {Object.values(filter).some(Boolean) ? 'None that is still traced matches this filter.' : none}
            </Empty>
          )
        }
      </Loaded>
      <Pager of={pages} />
    </Panel>
  );
}
