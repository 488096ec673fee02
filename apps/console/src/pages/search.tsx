import { useEffect } from 'preact/hooks';
import type { Overview, SearchPage as Results, Trace } from '#api';
import { linkTo, useTitle } from '../address';
import { apiPath } from '../api';
import { Table } from '../parts/panel';
import { Empty, Loaded, Pager } from '../parts/states';
import { Badge, IdLink, Time } from '../parts/text';
import { usePages, useReading } from '../reading';
import { visible } from '../wording';

function Hit({ hit: { id, kind, route, index, at } }: { hit: Results['entries'][number] }) {
  const state = useReading<Trace>(apiPath(['trace', id], { limit: 1 }), false).data?.state;
  return (
    <tr>
      <td>
        <IdLink id={id} />
      </td>
      <td>{state && <Badge>{state}</Badge>}</td>
      <td>
        <a href={linkTo.route(route)}>{route}</a>
      </td>
      <td>{index ?? `${kind} id`}</td>
      <td>
        <Time at={at} />
      </td>
    </tr>
  );
}

function Hint({ overview }: { overview?: Overview }) {
  const indexes = [...new Set(overview?.descriptions.flatMap(({ indexes }) => indexes))];
  return (
    <p>
      Search takes the whole id of a message, item, bulk or batch
      {indexes.length > 0
        ? `, or an exact value of: ${indexes.slice(0, 12).join(', ')}.`
        : '. To search by a value such as an order number, give the route an index.'}
    </p>
  );
}

function Hits({ q, overview }: { q: string; overview?: Overview }) {
  const pages = usePages<Results>(['search'], { q }, false);
  const only = !pages.back && !pages.onward && pages.data?.entries.length === 1 ? pages.data.entries[0]?.id : undefined;
  useEffect(() => {
    if (only) location.replace(linkTo.trace(only));
  }, [only]);
  return (
    <>
      <Loaded reading={pages}>
        {({ entries, note }) =>
          entries.length > 0 ? (
            <Table columns={['Id', 'State', 'Route', 'Found by', 'Received']}>
              {entries.map((hit) => (
                <Hit key={`${hit.id} ${hit.index}`} hit={hit} />
              ))}
            </Table>
          ) : (
            <Empty title="Nothing was found">{note ? visible(note) : <Hint overview={overview} />}</Empty>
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
