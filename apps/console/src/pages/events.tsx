import { linkTo, linkWith, useTitle } from '../address';
import { EventList } from '../parts/event-list';
import { rangeIn, RangePicker } from '../parts/range-picker';

const TABS = [
  { label: 'All' },
  { label: 'Outages', kind: 'outage,recovered' },
  { label: 'Troubles', kind: 'troubles' },
  { label: 'Actions', kind: 'actions' },
  { label: 'Downloads', kind: 'download' },
  { label: 'Processes', kind: 'processes' },
];

export function EventsPage({ query }: { query: URLSearchParams }) {
  useTitle('Events');
  const range = rangeIn(query, '90d');
  const [route, shown] = [query.get('route') ?? undefined, query.get('kind') ?? undefined];
  return (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            <a href={linkTo.overview()}>Overview</a> / Events
          </p>
          <h1>{route ? `Events of ${route}` : 'Events'}</h1>
        </div>
        <RangePicker range={range} />
      </div>
      <nav class="tabs" aria-label="Kind">
        {TABS.map(({ label, kind }) => (
          <a key={label} href={linkWith({ kind })} aria-current={kind === shown ? 'page' : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <EventList query={{ ...range, route, kind: shown }} limit={50} />
    </>
  );
}
