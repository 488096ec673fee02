import type { Message, Trace } from '#api';
import { linkTo, useTitle } from '../address';
import { apiPath } from '../api';
import { AcknowledgementPanel } from '../parts/acknowledgement';
import { BatchCallout, factsOfBatch } from '../parts/batch-facts';
import { ContentPanel } from '../parts/content';
import { DeadLetterPanel } from '../parts/dead-letter';
import { Deliveries } from '../parts/deliveries';
import { BatchActions } from '../parts/mending';
import { factsOfMessage, ItemsPanel, OriginalPanel } from '../parts/message';
import { Facts, Panel, type Fact } from '../parts/panel';
import { Empty, Loaded, Pager } from '../parts/states';
import { Badge, IdLink, Time } from '../parts/text';
import { Timeline } from '../parts/timeline';
import { usePages, useReading } from '../reading';
import { count, visible } from '../wording';

const KINDS = { message: 'Message', item: 'Item', bulk: 'Bulk', batch: 'Batch' };
const LINKS = { messages: 'Messages', bulks: 'Bulks', batches: 'Batches', items: 'Items' } as const;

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

/** Paged apart from the rest of the trace, which then stays in place. A message's items have a panel of their own. */
function Links({ id, message }: { id: string; message?: Message }) {
  const withItems = !message;
  const pages = usePages<Trace>(['trace', id], { limit: withItems ? 15 : 1000 });
  const lists = (trace: Trace) =>
    (Object.keys(LINKS) as (keyof typeof LINKS)[])
      .filter((kind) => withItems || kind !== 'items')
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
        {(trace) => {
          // A page of the trace has only the bulks of its own items, and none of their retries.
          const found = lists({ ...trace, bulks: [...new Set([...(message?.bulks ?? []), ...trace.bulks])] });
          return found.length > 0 ? found : <Empty title="Nothing yet" />;
        }}
      </Loaded>
      <Pager of={pages} />
    </Panel>
  );
}

/** `message` is there for a message, unless only its dead letter is kept. */
function TraceView({ trace, message }: { trace: Trace; message?: Message }) {
  const { id, kind, route, state, batch, dead, deliveries = [] } = trace;
  const answers = new Set([trace, ...deliveries].flatMap(({ acknowledgement }) => acknowledgement?.state ?? []));
  const destinations = new Set(deliveries.flatMap((one) => (one.state === 'dead' ? [] : one.destination)));
  return (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            <a href={linkTo.overview()}>Overview</a> / <a href={linkTo.route(route)}>{route}</a> / {KINDS[kind]}
          </p>
          <h1>
            <code>{id}</code> <Badge>{message?.state ?? state}</Badge> {trace.discarded && <Badge>discarded</Badge>}
            {trace.duplicate && <Badge>duplicate</Badge>}
            {[...answers].map((answer) => (
              <Badge key={answer}>{answer}</Badge>
            ))}
          </h1>
        </div>
        {batch && <BatchActions batch={batch} />}
      </div>
      {batch && <BatchCallout batch={batch} />}
      <div class="panel">
        <Facts facts={[...factsOf(trace), ...(message ? factsOfMessage(message) : [])]} />
      </div>
      <div class="sides">
        <div>
          <DeadLetterPanel route={route} letter={dead} />
          {trace.acknowledgement && <AcknowledgementPanel of={trace.acknowledgement} />}
          {!!message?.items && <ItemsPanel message={message} />}
          {deliveries.length > 0 && <Deliveries deliveries={deliveries} />}
          <Timeline events={trace.events} of={id} />
          {batch && <ContentPanel key={state} id={id} />}
          {[...destinations].map((name) => (
            <ContentPanel key={`${name} ${state}`} id={id} destination={name} />
          ))}
        </div>
        <div>
          {kind === 'message' && <OriginalPanel key={state} id={id} />}
          <Links id={id} message={message} />
        </div>
      </div>
    </>
  );
}

function MessageView({ trace }: { trace: Trace }) {
  const { data, error } = useReading<Message>(apiPath(['messages', trace.id]));
  return <Loaded reading={{ data: data ?? error }}>{() => <TraceView trace={trace} message={data} />}</Loaded>;
}

export function TracePage({ id }: { id: string }) {
  useTitle(id);
  const reading = useReading<Trace>(apiPath(['trace', id], { limit: 1 }));
  return (
    <Loaded reading={reading}>
      {(trace) => (trace.kind === 'message' ? <MessageView trace={trace} /> : <TraceView trace={trace} />)}
    </Loaded>
  );
}
