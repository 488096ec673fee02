import { useEffect } from 'preact/hooks';
import type { Acknowledgement, Message, Overview, SearchPage as Results, Trace } from '#api';
import { awaitsAnswers } from '../acknowledgements';
import { linkTo, useTitle } from '../address';
import { apiPath } from '../api';
import { StateBadges } from '../parts/acknowledgement';
import { Table } from '../parts/panel';
import { Empty, Loaded, Pager } from '../parts/states';
import { Badge, Time } from '../parts/text';
import { usePages, useReading } from '../reading';
import { count, visible } from '../wording';

type Found = Results['entries'][number];

const FILES: Partial<Record<Found['kind'], string>> = { message: 'received file', batch: 'delivered file' };

function linkOf({ id, kind, control }: Found): string {
  if (control !== undefined) return linkTo.acknowledgement(id);
  return kind === 'route' ? linkTo.route(id) : linkTo.trace(id);
}

function State({ hit: { id, kind } }: { hit: Found }) {
  const path = kind === 'message' ? apiPath(['messages', id]) : apiPath(['trace', id], { limit: 1 });
  const state = useReading<Message | Trace>(path, false).data?.state;
  return state ? <Badge>{state}</Badge> : null;
}

function Answer({ id }: { id: string }) {
  const { data } = useReading<Acknowledgement>(apiPath(['acknowledgements', id]), false);
  return data ? (
    <>
      <StateBadges of={data} /> <span class="muted">to {visible(data.receiver)}</span>
    </>
  ) : null;
}

function foundBy({ kind, index, name, control }: Found): string | undefined {
  if (control !== undefined) return 'control number';
  return index ?? (name ? FILES[kind] : kind === 'route' ? 'route name' : `${kind} id`);
}

function Hit({ hit }: { hit: Found }) {
  const { id, kind, route, control, name, at } = hit;
  return (
    <tr>
      <td>
        <a class="id" href={linkOf(hit)}>
          {visible(name ?? id)}
        </a>
      </td>
      <td>{control === undefined ? kind !== 'route' && <State hit={hit} /> : <Answer id={id} />}</td>
      <td>
        <a href={linkTo.route(route)}>{route}</a>
      </td>
      <td>{foundBy(hit)}</td>
      <td>{at && <Time at={at} />}</td>
    </tr>
  );
}

function Unindexed({ causes }: { causes: NonNullable<Results['unindexed']> }) {
  return (
    <ul class="unindexed" aria-label="Dead letters that could not be indexed">
      {causes.map(({ route, cause, count: letters }) => (
        <li key={`${route} ${cause}`}>
          <a href={linkTo.dead(route, cause)}>
            {count(letters)} in {route}: {visible(cause)}
          </a>
        </li>
      ))}
    </ul>
  );
}

function Hint({ overview }: { overview?: Overview }) {
  const indexes = [...new Set(overview?.descriptions.flatMap(({ indexes }) => indexes))];
  return (
    <p>
      Search takes the name of a route, the name of a received or delivered file (or its start and *),{' '}
      {overview?.routes.some(awaitsAnswers) && 'the control number of a sent interchange, '}the whole id of a message,
      item, bulk or batch
      {indexes.length > 0
        ? `, or an exact value of: ${indexes.slice(0, 12).join(', ')}.`
        : '. To search by a value such as an order number, give the route an index.'}
    </p>
  );
}

function Hits({ q, overview }: { q: string; overview?: Overview }) {
  const pages = usePages<Results>(['search'], { q }, false);
  const [first, second] = pages.data?.entries ?? [];
  const only = first && !second && !pages.back && !pages.onward ? linkOf(first) : undefined;
  useEffect(() => {
    if (only) location.replace(only);
  }, [only]);
  return (
    <>
      <Loaded reading={pages}>
        {({ entries, note, unindexed }) =>
          entries.length > 0 ? (
            <Table columns={['Found', 'State', 'Route', 'Found by', 'Time']}>
              {entries.map((hit) => (
                <Hit key={`${hit.id} ${foundBy(hit)}`} hit={hit} />
              ))}
            </Table>
          ) : (
            <Empty title="Nothing was found">
              {(!note || unindexed) && <Hint overview={overview} />}
              {note && <p>{visible(note)}</p>}
              {unindexed && <Unindexed causes={unindexed} />}
            </Empty>
          )
        }
      </Loaded>
      <Pager of={pages} />
    </>
  );
}

export function SearchPage({ q, overview }: { q: string; overview?: Overview }) {
  useTitle('Search');
  return (
    <>
      <div class="heading">
        <h1>{q ? `Search for “${visible(q)}”` : 'Search'}</h1>
      </div>
      <div class="panel">
        {q ? (
          <Hits q={q} overview={overview} />
        ) : (
          <Empty title="What are you looking for?">
            <Hint overview={overview} />
          </Empty>
        )}
      </div>
    </>
  );
}
