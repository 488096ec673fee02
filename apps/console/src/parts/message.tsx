import type { Message, MessageItem, MessageItemPage, Original } from '#api';
import { apiPath } from '../api';
import { usePages, useReading } from '../reading';
import { count, size, visible } from '../wording';
import { Panel, Table, type Fact } from './panel';
import { Empty, Loaded, Pager } from './states';
import { Badge, IdLink } from './text';

export function factsOfMessage(message: Message): Fact[] {
  const { items, delivered, dead, discarded, pending, held, dropped, bytes, unsplit, approximate } = message;
  const figure = (value: number, part = 0, partName = '') =>
    value > 0 && `${approximate ? 'about ' : ''}${count(value)}${part > 0 ? ` (${count(part)} ${partName})` : ''}`;
  return [
    ['Size', bytes !== undefined && size(bytes)],
    ['Items', count(items) + (unsplit ? ' so far' : '')],
    ['Delivered', figure(delivered)],
    ['Dead', figure(dead, discarded, 'discarded')],
    ['Pending', figure(pending, held, 'held')],
    ['Dropped', figure(dropped)],
  ];
}

export function OriginalPanel({ id }: { id: string }) {
  const reading = useReading<Original>(apiPath(['messages', id, 'original']), false);
  return (
    <Panel title="Original">
      <Loaded reading={reading}>
        {({ kept, name = '', bytes = 0, reason = '' }) => (
          <p class="original">
            {kept ? (
              <>
                <a href={apiPath(['messages', id, 'original', 'download'])} download>
                  Download {visible(name)}
                </a>{' '}
                <span class="muted">{size(bytes)}</span>
              </>
            ) : (
              visible(reason)
            )}
          </p>
        )}
      </Loaded>
    </Panel>
  );
}

/** An error begins with the name of its file, which the page has already given. */
function withoutPath(error: string, path: string): string {
  return error.startsWith(`${path}: `) ? error.slice(path.length + 2) : error;
}

function ItemTable({ items, path }: { items: MessageItem[]; path: string }) {
  const names = [...new Set(items.flatMap(({ index }) => Object.keys(index)))].sort();
  const hasErrors = items.some(({ error }) => error);
  return (
    <Table columns={['Item', 'State', ...names, ...(hasErrors ? ['Error'] : [])]}>
      {items.map(({ id, state, index, error, discarded, duplicate }) => (
        <tr key={id}>
          <td>
            <IdLink id={id} />
          </td>
          <td>
            <Badge>{state}</Badge> {discarded && <Badge>discarded</Badge>} {duplicate && <Badge>duplicate</Badge>}
          </td>
          {names.map((name) => (
            <td key={name}>{Object.hasOwn(index, name) && <code>{visible(index[name]?.join(', ') ?? '')}</code>}</td>
          ))}
          {hasErrors && <td>{error && <div class="prose">{visible(withoutPath(error, path))}</div>}</td>}
        </tr>
      ))}
    </Table>
  );
}

export function ItemsPanel({ message: { id, path } }: { message: Message }) {
  const pages = usePages<MessageItemPage>(['messages', id, 'items']);
  return (
    <Panel title="Items">
      <Loaded reading={pages}>
        {({ entries, next }) =>
          entries.length > 0 ? (
            <ItemTable items={entries} path={path} />
          ) : (
            <Empty title={next ? 'More are on the next page' : 'No items'} />
          )
        }
      </Loaded>
      <Pager of={pages} />
    </Panel>
  );
}
