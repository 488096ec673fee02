import type { EventEntry, EventPage } from '#api';
import { isTrouble } from '../acknowledgements';
import { linkTo } from '../address';
import { apiPath } from '../api';
import { usePages, useReading } from '../reading';
import { duration, visible } from '../wording';
import { Panel, Table } from './panel';
import type { Range } from './range-picker';
import { Empty, Loaded, Pager } from './states';
import { Badge, IdLink, Time } from './text';

const TONES: Record<string, string> = {
  outage: 'bad',
  problem: 'bad',
  held: 'bad',
  late: 'bad',
  dead: 'warn',
  rejected: 'warn',
  overdue: 'warn',
  recovered: 'good',
};

export function toneOfEvent({ kind, actor }: EventEntry): string {
  return TONES[kind] ?? (kind.endsWith('-over') ? 'good' : actor ? 'busy' : '');
}

function EventTable({ entries, withRoute }: { entries: EventEntry[]; withRoute: boolean }) {
  return (
    <Table columns={['Time', ...(withRoute ? ['Route'] : []), 'Event', 'What happened', 'Who']}>
      {entries.map((event, at) => (
        <tr key={at}>
          <td>
            <Time at={event.time} />
          </td>
          {withRoute && <td>{event.route && <a href={linkTo.route(event.route)}>{event.route}</a>}</td>}
          <td>
            <Badge tone={toneOfEvent(event)}>{event.kind}</Badge>
          </td>
          <td>
            <div class="prose">
              {visible(event.text)} {event.target && <IdLink id={event.target} />}
              {isTrouble(event.kind) && (
                <a href={linkTo.acknowledgements({ route: event.route, state: event.kind })}>See which</a>
              )}
              {event.since && (
                <p class="muted">
                  {event.kind === 'recovered' &&
                    `It was down for ${duration(Date.parse(event.time) - Date.parse(event.since))}. `}
                  The first failure was at <Time at={event.since} />.
                </p>
              )}
            </div>
          </td>
          <td>{visible(event.actor ?? '')}</td>
        </tr>
      ))}
    </Table>
  );
}

/** The events of a range, newest first: those of one route, or of all. */
export function EventList({ query, limit }: { query: Range & { route?: string; kind?: string }; limit: number }) {
  const pages = usePages<EventPage>(['events'], { ...query, limit });
  return (
    <Panel title="Events">
      <Loaded reading={pages}>
        {({ entries, next }) =>
          entries.length > 0 ? (
            <EventTable entries={entries} withRoute={!query.route} />
          ) : (
            <Empty title={next ? 'No such events so far: Next looks further back' : 'No events in this range'} />
          )
        }
      </Loaded>
      <Pager of={pages} />
    </Panel>
  );
}

export function LatestEvents() {
  const reading = useReading<EventPage>(apiPath(['events'], { limit: 8 }));
  return (
    <Panel title="Latest events" aside={<a href={linkTo.events()}>All events</a>}>
      <Loaded reading={reading}>
        {({ entries }) =>
          entries.length > 0 ? <EventTable entries={entries} withRoute /> : <Empty title="None yet" />
        }
      </Loaded>
    </Panel>
  );
}
