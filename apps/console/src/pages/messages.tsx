import type { Message, MessagePage, MessageState } from '#api';
import { linkTo, linkWith, valuesIn } from '../address';
import { Panel, Table } from '../parts/panel';
import { RangePicker, rangeIn } from '../parts/range-picker';
import { Empty, Loaded, Pager } from '../parts/states';
import { Badge, Time } from '../parts/text';
import { usePages } from '../reading';
import { count, visible } from '../wording';

const STATES: Record<MessageState, string> = {
  dead: 'With dead items',
  held: 'With held items',
  pending: 'With pending items',
  delivered: 'Delivered',
  dropped: 'With dropped items',
  empty: 'Without items',
};
const FILTERS = ['state', 'source', 'name'] as const;
const FIGURES = ['items', 'delivered', 'dead', 'pending', 'dropped'] as const;
const COLUMNS = [
  'Received',
  'Message',
  'Source',
  'State',
  '#Items',
  '#Delivered',
  '#Dead',
  '#Pending',
  '#Dropped',
  '#Bulks',
];

type Filter = Record<(typeof FILTERS)[number], string | undefined>;

function filterIn(fields: URLSearchParams | FormData): Filter {
  return valuesIn(fields, FILTERS);
}

function Filters({ filter: { state, source, name }, sources }: { filter: Filter; sources: string[] }) {
  function apply(event: Event) {
    event.preventDefault();
    location.assign(
      linkWith(filterIn(new FormData((event.currentTarget as HTMLSelectElement).closest('form') ?? undefined))),
    );
  }
  return (
    <form class="message-filters" aria-label="Filters" onSubmit={apply}>
      <select name="state" aria-label="State" value={state ?? ''} onChange={apply}>
        <option value="">Any state</option>
        {Object.entries(STATES).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <select name="source" aria-label="Source" value={source ?? ''} onChange={apply}>
        <option value="">Any source</option>
        {[...new Set(source ? [...sources, source] : sources)].map((one) => (
          <option key={one}>{one}</option>
        ))}
      </select>
      <input
        key={name}
        type="search"
        name="name"
        aria-label="File name"
        placeholder="orders.csv or orders*"
        defaultValue={name}
      />
      <button>Filter</button>
    </form>
  );
}

function Row({ message }: { message: Message }) {
  const { id, path, source, receivedAt, state, dead, discarded, unreadable, approximate, bulks, bulkCount } = message;
  return (
    <tr>
      <td>
        <Time at={receivedAt} />
      </td>
      <td>
        <a class="id" href={linkTo.trace(id)}>
          {visible(path)}
        </a>
      </td>
      <td>{source}</td>
      <td>
        <Badge>{state}</Badge> {unreadable && <Badge>unreadable</Badge>}{' '}
        {dead > 0 && discarded === dead && <Badge>discarded</Badge>}
      </td>
      {FIGURES.map((name) => (
        <td key={name} class={message[name] > 0 ? 'number' : 'number muted'}>
          {approximate && message[name] > 0 && <abbr title="Approximate">≈</abbr>}
          {count(message[name])}
        </td>
      ))}
      <td class="number">
        {bulks[0] && <a href={linkTo.trace(bulkCount === 1 ? bulks[0] : id)}>{count(bulkCount)}</a>}
      </td>
    </tr>
  );
}

export function Messages({ route, sources, query }: { route: string; sources: string[]; query: URLSearchParams }) {
  const [filter, range] = [filterIn(query), rangeIn(query)];
  const pages = usePages<MessagePage>(['routes', route, 'messages'], { ...filter, ...range });
  const isFiltered = Object.values({ ...filter, ...range }).some(Boolean);
  const nothing = pages.onward ? (
    <Empty title="None among these">Go on to the next page, which looks further back.</Empty>
  ) : (
    <Empty title={isFiltered ? 'No message matches' : 'No messages'}>
      A message is listed for as long as its trace is kept.
    </Empty>
  );
  return (
    <Panel title="Messages" aside={isFiltered && <a href={linkTo.messages(route)}>Clear the filters</a>}>
      <div class="message-choices">
        <Filters filter={filter} sources={sources} />
        <RangePicker range={range} />
      </div>
      <Loaded reading={pages}>
        {({ entries }) =>
          entries.length === 0 ? (
            nothing
          ) : (
            <Table columns={COLUMNS}>
              {entries.map((message) => (
                <Row key={message.id} message={message} />
              ))}
            </Table>
          )
        }
      </Loaded>
      <Pager of={pages} />
    </Panel>
  );
}
