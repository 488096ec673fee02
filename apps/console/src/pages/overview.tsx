import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Overview, RouteDescription, RouteStatus } from '#api';
import { linkTo, linkWith, useTitle } from '../address';
import { rateNow, total } from '../live-figures';
import { LatestEvents } from '../parts/event-list';
import { Flow } from '../parts/flow';
import { Meter, Panel } from '../parts/panel';
import { Processes } from '../parts/processes';
import { Empty, Pager } from '../parts/states';
import { Badge } from '../parts/text';
import { TroubleList } from '../parts/trouble-list';
import { sliceOf } from '../reading';
import { descriptionOf, troublesOf, type Trouble } from '../troubles';
import { count, roughly, size } from '../wording';

const ROUTES_SHOWN = 20;

/** Leads to the overview with the filter and the page that it had last. */
export let overviewLink = linkTo.overview();

function Totals({ overview: { routes, store } }: { overview: Overview }) {
  const sum = (figure: (route: RouteStatus) => number) => routes.reduce((all, route) => all + figure(route), 0);
  const figures = [
    ['Delivered', count(sum((route) => total(route, 'delivered')))],
    ['Delivering', `${roughly(sum(({ name }) => rateNow(name, 'delivered')))}/s`],
    ['Waiting', count(sum(({ backlog }) => backlog.items))],
    ['Dead letters', count(sum(({ dead }) => dead))],
  ];
  return (
    <dl class="totals">
      {figures.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
      <div>
        <dt>
          Store, {size(store.usedBytes)} of {size(store.limitBytes)}
        </dt>
        <dd>
          <Meter value={store.usedBytes} most={store.limitBytes} label="Store memory" />
        </dd>
      </div>
    </dl>
  );
}

function RouteRow(props: { route: RouteStatus; description?: RouteDescription; troubles: Trouble[] }) {
  const { route, description, troubles } = props;
  const sources = [...new Set(description?.sources.map(({ kind }) => kind))].join(', ');
  return (
    <li>
      <div>
        <a class="name" href={linkTo.route(route.name)}>
          {route.name}
        </a>
        <p class="muted">
          {sources} → {Object.keys(route.destinations).join(', ') || 'no destination'}
        </p>
        <div class="badges">
          {[...new Map(troubles.map(({ label, tone }) => [label, tone]))].map(([label, tone]) => (
            <Badge key={label} tone={tone}>
              {label}
            </Badge>
          ))}
        </div>
      </div>
      <Flow route={route} description={description} />
    </li>
  );
}

function Filter({ text, of }: { text: string; of: number }) {
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    // During typing, `text` can be a key behind the address.
    if (box.current && linkWith({ filter: text || undefined }) === linkWith({})) box.current.value = text;
  }, [text]);
  return (
    <input
      ref={box}
      type="search"
      aria-label="Filter routes"
      placeholder={`Filter ${count(of)} routes`}
      onInput={({ currentTarget }) => location.replace(linkTo.overview({ filter: currentTarget.value || undefined }))}
    />
  );
}

export function OverviewPage({ overview, query }: { overview: Overview; query: URLSearchParams }) {
  useTitle('Overview');
  const troubles = troublesOf(overview);
  overviewLink = linkWith({});
  const filter = query.get('filter') ?? '';
  const routes = overview.routes.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  const turnTo = (page: number) => location.replace(linkWith({ page: page > 0 ? page + 1 : undefined }));
  const page = sliceOf(routes, ROUTES_SHOWN, Math.max(0, parseInt(query.get('page') ?? '') - 1 || 0), turnTo);
  const filterBox = (overview.routes.length > 5 || filter) && <Filter text={filter} of={overview.routes.length} />;
  const fresh = overview.routes.every(({ messages }) => messages === 0);
  return (
    <>
      <div class="heading">
        <h1>Overview</h1>
        <Totals overview={overview} />
      </div>
      {troubles.length > 0 ? (
        <TroubleList troubles={troubles} />
      ) : (
        <p class="callout good">
          <strong>Nothing is stuck.</strong>{' '}
          {fresh
            ? 'No message has come yet. Open a route to see where to send one.'
            : 'No dead letters, and no held batches.'}
        </p>
      )}
      <Panel title="Routes" aside={filterBox}>
        {routes.length === 0 && <Empty title="No route has such a name" />}
        <ul class="routes">
          {page.entries.map((route) => (
            <RouteRow
              key={route.name}
              route={route}
              description={descriptionOf(overview, route.name)}
              troubles={troubles.filter((trouble) => trouble.route === route.name)}
            />
          ))}
        </ul>
        <Pager of={page} />
      </Panel>
      <LatestEvents />
      <Processes processes={overview.processes} />
    </>
  );
}
