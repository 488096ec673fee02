import { useRef } from 'preact/hooks';
import type { Acknowledgement, AcknowledgementPage, Dismissed, Overview } from '#api';
import {
  awaitsAnswers,
  countsOf,
  documentsOf,
  filterOfCount,
  isTrouble,
  STATE_NAMES,
  STATES,
  type Counts,
  type State,
} from '../acknowledgements';
import { linkTo, linkWith, useTitle, valuesIn } from '../address';
import { post } from '../api';
import { AcknowledgementActions, StateBadges } from '../parts/acknowledgement';
import { Action } from '../parts/action';
import { Panel, Table } from '../parts/panel';
import { Empty, Loaded, Pager } from '../parts/states';
import { Badge, Time, toneOf } from '../parts/text';
import { usePages } from '../reading';
import { count, counted, visible } from '../wording';

const FIELDS = ['route', 'partner', 'control', 'open'] as const;
const COLUMNS = ['Interchange', 'Partner', 'State', 'Route', 'Type', 'Documents', 'Sent', 'Answer', 'Actions'];

type Filter = Record<(typeof FIELDS)[number] | 'state', string | undefined>;

function Tabs({ state: shown, counts }: { state?: string; counts?: Counts }) {
  return (
    <nav class="tabs counted" aria-label="State">
      <a href={linkWith({ state: undefined, open: undefined })} aria-current={shown ? undefined : 'page'}>
        All
      </a>
      {STATE_NAMES.map((state) => (
        <a key={state} href={linkWith(filterOfCount(state))} aria-current={state === shown ? 'page' : undefined}>
          {STATES[state]}{' '}
          {counts && <Badge tone={counts[state] > 0 ? toneOf(state) : ''}>{count(counts[state])}</Badge>}
        </a>
      ))}
    </nav>
  );
}

function Filters({ filter: { state, route, partner, control, open }, routes }: { filter: Filter; routes: string[] }) {
  function apply(event: Event) {
    event.preventDefault();
    const form = (event.currentTarget as Element).closest('form') ?? undefined;
    location.assign(linkWith(valuesIn(new FormData(form), FIELDS)));
  }
  const box = (name: string, label: string, value?: string) => (
    <input
      key={`${name} ${value}`}
      type="search"
      name={name}
      aria-label={label}
      placeholder={label}
      defaultValue={value}
    />
  );
  return (
    <form class="message-filters" aria-label="Filters" onSubmit={apply}>
      <select name="route" aria-label="Route" value={route ?? ''} onChange={apply}>
        <option value="">Any route</option>
        {[...new Set(route ? [...routes, route] : routes)].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      {box('partner', 'Partner', partner)}
      {box('control', 'Control number', control)}
      <button>Filter</button>
      {state !== 'accepted' && (
        <label>
          <input type="checkbox" name="open" value="true" checked={open === 'true'} onChange={apply} /> Only open ones
        </label>
      )}
    </form>
  );
}

function DismissAll({ route, state, total }: { route: string; state: string; total: number }) {
  async function run() {
    let [dismissed, more] = [0, true];
    while (more) {
      const step = await post<Dismissed>(['acknowledgements', 'dismiss'], { route, state });
      [dismissed, more] = [dismissed + step.count, !!step.more];
    }
    return { text: `Dismissed ${counted(dismissed, 'interchange')}.` };
  }
  const confirm = {
    title: `Dismiss every ${state} interchange of ${route}?`,
    text: `That is ${count(total)} now, and any that become ${state} before you confirm. Nothing is sent again.`,
  };
  return <Action label="Dismiss all" tone="danger" run={run} confirm={confirm} />;
}

function Row({ sent }: { sent: Acknowledgement }) {
  const { batch, control, receiver, route, type, state, sentAt, dueAt, answeredAt } = sent;
  const isUnanswered = state === 'awaited' || state === 'overdue';
  const answerAt = isUnanswered ? dueAt : answeredAt;
  return (
    <tr>
      <td>
        <a href={linkTo.acknowledgement(batch)}>No. {visible(control)}</a>
      </td>
      <td>
        <a href={linkWith({ partner: receiver })}>{visible(receiver)}</a>
      </td>
      <td>
        <StateBadges of={sent} />
      </td>
      <td>
        <a href={linkTo.route(route)}>{route}</a>
      </td>
      <td>{visible(type)}</td>
      <td data-label="documents">{documentsOf(sent)}</td>
      <td data-label="sent">
        <Time at={sentAt} />
      </td>
      <td data-label="answer">
        {answerAt && isUnanswered && <span class="muted">due </span>}
        {answerAt && <Time at={answerAt} />}
      </td>
      <td class="number">
        <AcknowledgementActions of={sent} />
      </td>
    </tr>
  );
}

export function AcknowledgementsPage({ query, overview }: { query: URLSearchParams; overview: Overview }) {
  useTitle('Acknowledgements');
  const filter: Filter = valuesIn(query, [...FIELDS, 'state']);
  const { state, route, partner, control } = filter;
  const routes = overview.routes.filter(awaitsAnswers);
  // The store counts by destination, and not by partner.
  const counts = partner || control ? undefined : countsOf(routes.filter(({ name }) => name === (route ?? name)));
  const troubled = counts && isTrouble(state) ? counts[state as State] : 0;
  // New interchanges would push a row away just as it is clicked.
  const list = useRef<HTMLDivElement>(null);
  const inUse = () => !!list.current?.querySelector('a:hover');
  const pages = usePages<AcknowledgementPage>(['acknowledgements'], filter, true, inUse);
  const isFiltered = Object.values(filter).some(Boolean);
  const aside = (
    <div class="message-filters">
      {isFiltered && <a href={linkTo.acknowledgements()}>Clear the filters</a>}
      {route && state && troubled > 1 && <DismissAll route={route} state={state} total={troubled} />}
    </div>
  );
  return (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            <a href={linkTo.overview()}>Overview</a> / Acknowledgements
          </p>
          <h1>{route ? `Acknowledgements of ${visible(route)}` : 'Acknowledgements'}</h1>
        </div>
      </div>
      <Tabs state={state} counts={counts} />
      {state === 'rejected' && !!counts?.partial && (
        <p class="callout warn">
          <a href={linkWith(filterOfCount('partial'))}>
            {counted(counts.partial, 'interchange is', 'interchanges are')} rejected in part.
          </a>
        </p>
      )}
      <Panel title="Interchanges" aside={aside}>
        <div class="list-filters">
          <Filters filter={filter} routes={routes.map(({ name }) => name)} />
        </div>
        <Loaded reading={pages}>
          {({ entries }) =>
            entries.length > 0 ? (
              <div ref={list} class="wrapping">
                <Table columns={COLUMNS}>
                  {entries.map((sent) => (
                    <Row key={sent.batch} sent={sent} />
                  ))}
                </Table>
              </div>
            ) : (
              <Empty title={isFiltered ? 'No interchange matches' : 'No interchanges'}>
                An interchange is listed once it is sent under <code>envelope.acknowledgeWithin</code>.
              </Empty>
            )
          }
        </Loaded>
        <Pager of={pages} />
      </Panel>
    </>
  );
}
