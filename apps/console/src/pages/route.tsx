import type { Flushed, Overview, RouteStatus } from '#api';
import { linkTo, useTitle } from '../address';
import { post } from '../api';
import { Action } from '../parts/action';
import { BatchList } from '../parts/batch-list';
import { Empty } from '../parts/states';
import { Badge } from '../parts/text';
import { descriptionOf } from '../troubles';
import { count } from '../wording';
import { Activity } from './activity';
import { DeadLetters } from './dead-letters';

function Controls({ route: { name, paused, openBatches, destinations } }: { route: RouteStatus }) {
  async function toggle() {
    await post(['routes', name, paused ? 'resume' : 'pause']);
    return { text: paused ? 'Delivery has resumed.' : 'Delivery is paused. Messages are still accepted.' };
  }
  async function flush() {
    const { complete } = await post<Flushed>(['routes', name, 'flush']);
    return { text: complete ? 'The open batches are sealed.' : 'The open batches are being sealed.' };
  }
  async function retry() {
    await post(['routes', name, 'retry']);
    return { text: 'The waiting batches are being tried.' };
  }
  const confirm = {
    title: 'Seal every open batch?',
    text: `That is ${count(openBatches)} now, and any that open before you confirm. They are delivered as they are. One that still waits for the rest of its set is held instead.`,
  };
  return (
    <div class="actions">
      {Object.values(destinations).some(({ retryAt }) => retryAt) && <Action label="Retry all now" run={retry} />}
      <Action label="Flush" run={flush} confirm={confirm} disabled={openBatches === 0} />
      <Action label={paused ? 'Resume' : 'Pause'} tone={paused ? 'primary' : undefined} run={toggle} />
    </div>
  );
}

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
  const tabs = [
    { label: 'Activity', link: linkTo.route(name), view: <Activity route={route} description={description} /> },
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
      id: 'dead',
      label: 'Dead letters',
      link: linkTo.dead(name),
      figure: dead,
      view: <DeadLetters route={route} cause={query.get('cause') ?? undefined} />,
    },
  ];
  const current = tabs.find(({ id }) => id === tab) ?? tabs[0];
  return (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            <a href={linkTo.overview()}>Overview</a> / Route
          </p>
          <h1>
            {name} {route.paused && <Badge tone="warn">Paused</Badge>}
          </h1>
        </div>
        <Controls route={route} />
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
