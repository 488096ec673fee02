import type { CausePage, DeadLetter, DeadPage, RouteStatus } from '#api';
import { linkTo } from '../address';
import { AllLettersActions, LetterActions } from '../parts/mending';
import { Panel, Table } from '../parts/panel';
import { Empty, Loaded, Pager } from '../parts/states';
import { Badge, IdLink, Time } from '../parts/text';
import { usePages } from '../reading';
import { count, counted, visible } from '../wording';

interface Props {
  route: RouteStatus;
  cause?: string;
}

/** A message that was not a file has its id for a path. */
function originOf({ message: { id, path, source } }: DeadLetter): string {
  return path === id ? source : visible(path);
}

function Causes({ route: { name, dead }, cause: chosen }: Props) {
  const pages = usePages<CausePage>(['routes', name, 'dead', 'causes'], { limit: 10 });
  const entry = (total: number, cause?: string) => (
    <li key={cause}>
      <a href={linkTo.dead(name, cause)} aria-current={cause === chosen ? 'true' : undefined}>
        <strong>{count(total)}</strong>
        <span>{cause === undefined ? 'All causes' : visible(cause)}</span>
      </a>
    </li>
  );
  return (
    <Panel title="Causes">
      <Loaded reading={pages}>
        {({ entries }) => (
          <ul class="causes">
            {entry(dead)}
            {entries.map((group) => entry(group.count, group.cause))}
          </ul>
        )}
      </Loaded>
      <Pager of={pages} />
    </Panel>
  );
}

function Letters({ route: { name }, cause }: Props) {
  const pages = usePages<DeadPage>(['routes', name, 'dead'], { cause });
  const { total, asOf } = pages.data ?? {};
  const title = total ? counted(total, 'dead letter') : 'Dead letters';
  return (
    <Panel
      title={cause === undefined ? title : `${title} with this cause`}
      aside={!!total && <AllLettersActions route={name} cause={cause} total={total} asOf={asOf} />}
    >
      <Loaded reading={pages}>
        {({ entries }) =>
          entries.length === 0 ? (
            <Empty title="None are left here" />
          ) : (
            <Table columns={['Dead letter', 'Error', 'Since', 'Actions']}>
              {entries.map((letter) => (
                <tr key={letter.id}>
                  <td>
                    <IdLink id={letter.id} />
                    <div class="muted prose">{originOf(letter)}</div>
                  </td>
                  <td>
                    <div class="prose">
                      <Badge>{letter.stage}</Badge> {visible(letter.error)}
                    </div>
                  </td>
                  <td>
                    <Time at={letter.at} />
                  </td>
                  <td class="number">
                    <div class="actions">
                      <a class="button" href={linkTo.trace(letter.id)}>
                        Open
                      </a>
                      <LetterActions route={name} letter={letter} />
                    </div>
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
      <Pager of={pages} />
    </Panel>
  );
}

export function DeadLetters(props: Props) {
  if (props.route.dead === 0) {
    return (
      <div class="panel">
        <Empty title="No dead letters">
          A message or item that cannot go on is kept here, with its content and the cause.
        </Empty>
      </div>
    );
  }
  return (
    <>
      <Causes {...props} />
      <Letters {...props} />
    </>
  );
}
