import type { Batch, Trace } from '#api';
import { linkTo, useTitle } from '../address';
import { apiPath } from '../api';
import { Fill, timeLeft } from '../parts/batch-list';
import { ContentPanel } from '../parts/content';
import { DeadLetterPanel } from '../parts/dead-letter';
import { BatchActions } from '../parts/mending';
import { Facts, Panel, Table, type Fact } from '../parts/panel';
import { Empty, Loaded, Pager } from '../parts/states';
import { Badge, IdLink, Key, Time } from '../parts/text';
import { Timeline } from '../parts/timeline';
import { usePages, useReading } from '../reading';
import { closingReason, count, size, visible } from '../wording';

const KINDS = { message: 'Message', item: 'Item', bulk: 'Bulk', batch: 'Batch' };
const LINKS = { messages: 'Messages', bulks: 'Bulks', batches: 'Batches', items: 'Items' } as const;

function factsOfBatch(batch: Batch): Fact[] {
  const { state, reason, each, done, dead, attempts, behind, retryAt } = batch;
  return [
    ['Destination', batch.destination],
    ['Key', <Key value={batch.key} />],
    ['Items', state === 'open' ? <Fill batch={batch} /> : count(batch.count)],
    ['Became dead letters', dead && count(dead)],
    ['Size', size(batch.bytes)],
    ['Closes', state === 'open' && timeLeft(batch)],
    ['Closed by', !each && reason && closingReason(reason)],
    ['Sent one by one', each && `${count(done ?? 0)} done`],
    ['Sequence', batch.seq && count(batch.seq)],
    ['Attempts', attempts && count(attempts)],
    ['Next try', retryAt && <Time at={retryAt} />],
    ['Waits behind', behind && <IdLink id={behind} />],
  ];
}

function factsOf({ message, index = {}, batch, parent, count: items }: Trace): Fact[] {
  return [
    ...Object.entries(index).map(([name, values]): Fact => [name, <code>{visible(values.join(', '))}</code>]),
    ['Source', message?.source],
    ['File', message && message.path !== message.id && <code>{visible(message.path)}</code>],
    ['Received', message && <Time at={message.receivedAt} />],
    ...(batch ? factsOfBatch(batch) : [['Items', items && count(items)] as Fact]),
    ['Made from', parent && <IdLink id={parent} />],
  ];
}

/** Paged apart from the rest of the trace, which then stays in place. */
function Links({ id }: { id: string }) {
  const pages = usePages<Trace>(['trace', id], { limit: 15 });
  const lists = (trace: Trace) =>
    (Object.keys(LINKS) as (keyof typeof LINKS)[])
      .map((kind) => ({ kind, ids: trace[kind].filter((other) => other !== id) }))
      .filter(({ ids }) => ids.length > 0)
      .map(({ kind, ids }) => (
        <div key={kind} class="links">
          <h3>{LINKS[kind]}</h3>
          <ul aria-label={LINKS[kind]}>
            {ids.map((other) => (
              <li key={other}>
                <IdLink id={other} />
              </li>
            ))}
          </ul>
        </div>
      ));
  return (
    <Panel title="Linked to">
      <Loaded reading={pages}>
        {(trace) => (lists(trace).length > 0 ? lists(trace) : <Empty title="Nothing yet" />)}
      </Loaded>
      <Pager of={pages} />
    </Panel>
  );
}

function BatchActionsById({ id }: { id: string }) {
  const batch = useReading<Trace>(apiPath(['trace', id], { limit: 1 }), false).data?.batch;
  return batch ? <BatchActions batch={batch} /> : null;
}

function Deliveries({ deliveries }: { deliveries: NonNullable<Trace['deliveries']> }) {
  return (
    <Panel title="Deliveries">
      <Table columns={['Destination', 'State', 'In batch', 'Actions']}>
        {deliveries.map(({ destination, state, batch }) => (
          <tr key={`${destination} ${batch} ${state}`}>
            <td>{destination}</td>
            <td>
              <Badge>{state}</Badge>
            </td>
            <td>{batch && <IdLink id={batch} />}</td>
            <td class="number">{batch && <BatchActionsById id={batch} />}</td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}

function TraceView({ trace }: { trace: Trace }) {
  const { id, kind, route, state, batch, dead, deliveries = [] } = trace;
  const destinations = new Set(deliveries.flatMap((one) => (one.state === 'dead' ? [] : one.destination)));
  return (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            <a href={linkTo.overview()}>Overview</a> / <a href={linkTo.route(route)}>{route}</a> / {KINDS[kind]}
          </p>
          <h1>
            <code>{id}</code> <Badge>{state}</Badge> {trace.discarded && <Badge>discarded</Badge>}
            {trace.duplicate && <Badge>duplicate</Badge>}
          </h1>
        </div>
        {batch && <BatchActions batch={batch} />}
      </div>
      {batch?.cause && <p class={`callout ${state === 'held' ? 'bad' : 'warn'}`}>{visible(batch.cause)}</p>}
      <div class="panel">
        <Facts facts={factsOf(trace)} />
      </div>
      <div class="sides">
        <div>
          {dead && <DeadLetterPanel key={dead.at} route={route} letter={dead} />}
          {deliveries.length > 0 && <Deliveries deliveries={deliveries} />}
          <Timeline events={trace.events} of={id} />
          {batch && <ContentPanel key={state} id={id} />}
          {[...destinations].map((name) => (
            <ContentPanel key={`${name} ${state}`} id={id} destination={name} />
          ))}
        </div>
        <Links id={id} />
      </div>
    </>
  );
}

export function TracePage({ id }: { id: string }) {
  useTitle(id);
  const reading = useReading<Trace>(apiPath(['trace', id], { limit: 1 }));
  return <Loaded reading={reading}>{(trace) => <TraceView trace={trace} />}</Loaded>;
}
