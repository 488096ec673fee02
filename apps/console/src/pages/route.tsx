import type { Overview } from '#api';
import { linkTo, useTitle } from '../address';
import { BatchList } from '../parts/batch-list';
import { RouteControls } from '../parts/route-controls';
import { Empty } from '../parts/states';
import { Badge } from '../parts/text';
import { descriptionOf } from '../troubles';
import { count } from '../wording';
import { Activity } from './activity';
import { DeadLetters } from './dead-letters';
import { Delivered } from './delivered';
import { overviewLink } from './overview';
import { Messages } from './messages';

const OF_DELIVERIES = ['waiting', 'held', 'delivered'];

export function RoutePage(props: { name: string; tab?: string; query: URLSearchParams; overview: Overview }) {
  const { name, tab, query, overview } = props;
  useTitle(name);
  const route = overview.routes.find((candidate) => candidate.name === name);
  const description = descriptionOf(overview, name);
  if (!route || !description) {
    return (
      <Empty title="This gateway has no route of that name">
        <a href={linkTo.overview()}>See the routes that it has</a>
      </Empty>
    );
  }

  const { heldBatches, dead } = route;
  const delivers = Object.keys(route.destinations).length > 0;
  const tabs = [
    { label: 'Activity', link: linkTo.route(name), view: <Activity route={route} description={description} /> },
    {
      id: 'messages',
      label: 'Messages',
      link: linkTo.messages(name),
      view: <Messages route={name} sources={description.sources.map((source) => source.name)} query={query} />,
    },
    {
      id: 'waiting',
      label: 'Waiting',
      link: linkTo.waiting(name),
      view: <BatchList key="waiting" route={name} state="pending" />,
    },
    {
      id: 'held',
      label: 'Held',
      link: linkTo.held(name),
      figure: heldBatches,
      view: <BatchList route={name} state="held" />,
    },
    {
      id: 'delivered',
      label: 'Delivered',
      link: linkTo.delivered(name),
      view: <Delivered route={route} query={query} />,
    },
    {
      id: 'dead',
      label: 'Dead letters',
      link: linkTo.dead(name),
      figure: dead,
      view: <DeadLetters route={route} cause={query.get('cause') ?? undefined} />,
    },
  ].filter(({ id = '' }) => delivers || !OF_DELIVERIES.includes(id));
  const current = tabs.find(({ id }) => id === tab) ?? tabs[0];
  return (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            <a href={overviewLink}>Overview</a> / Route
          </p>
          <h1>
            {name} {route.paused && <Badge tone="warn">Paused</Badge>}
          </h1>
        </div>
        {(delivers || route.paused) && <RouteControls route={route} />}
      </div>
      <nav class="tabs" aria-label="Route">
        {tabs.map((one) => (
          <a key={one.label} href={one.link} aria-current={one === current ? 'page' : undefined}>
            {one.label} {!!one.figure && <Badge tone="bad">{count(one.figure)}</Badge>}
          </a>
        ))}
      </nav>
      {current?.view}
    </>
  );
}
