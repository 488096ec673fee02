import type { EventEntry, EventPage, History, RouteStatus } from '#api';
import { useAddress } from '../address';
import { apiPath } from '../api';
import { EventList } from '../parts/event-list';
import { Panel } from '../parts/panel';
import { rangeIn, RangePicker } from '../parts/range-picker';
import { Loaded } from '../parts/states';
import { useReading } from '../reading';
import { Charts } from './charts';
import type { Span } from './columns';

const MOST_EVENTS = 1000;

/** The outages that have ended, and those that last. */
function outagesOf(route: RouteStatus, events: EventEntry[]): Span[] {
  const ended = events
    .filter(({ kind }) => kind === 'recovered')
    .map(({ since, time }) => ({ since, toMs: Date.parse(time) }));
  const lasting = route.troubles
    .filter(({ kind }) => kind === 'outage')
    .map(({ since }) => ({ since, toMs: Infinity }));
  return [...ended, ...lasting].flatMap(({ since, toMs }) => (since ? { fromMs: Date.parse(since), toMs } : []));
}

/** A route's charts and events, for the range in the address. */
export function RouteHistory({ route }: { route: RouteStatus }) {
  const range = rangeIn(useAddress().query, '24h');
  const history = useReading<History>(apiPath(['routes', route.name, 'history'], range));
  // Without a start the figures cover a day, and the events would go back further.
  const ofRange = { route: route.name, ...range, from: range.from ?? history.data?.from };
  const marks = useReading<EventPage>(
    apiPath(['events'], { ...ofRange, kind: 'troubles,actions,processes', limit: MOST_EVENTS }),
  );
  // An outage in the range may have ended after it.
  const later = useReading<EventPage>(
    apiPath(['events'], { route: route.name, from: range.to ?? '0s', kind: 'recovered', limit: MOST_EVENTS }),
    !!range.to,
  );
  const events = marks.data?.entries ?? [];
  const outages = outagesOf(route, [...events, ...(later.data?.entries ?? [])]);
  return (
    <>
      <Panel title="History" aside={<RangePicker range={range} />}>
        <Loaded reading={history}>{(data) => <Charts history={data} events={events} outages={outages} />}</Loaded>
        {marks.data?.next && (
          <p class="callout">Only the latest events are marked. A shorter range shows the others.</p>
        )}
      </Panel>
      {history.error?.status !== 400 && <EventList query={ofRange} limit={10} />}
    </>
  );
}
