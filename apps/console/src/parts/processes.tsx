import type { Process } from '#api';
import { useSlice } from '../reading';
import { count, counted, visible } from '../wording';
import { Panel, Table } from './panel';
import { Pager } from './states';
import { Badge, Time } from './text';

const SHOWN = 10;
const ROUTES_NAMED = 6;

function routesText(routes: string[] | undefined): string {
  if (!routes) return 'all';
  const more = routes.length - ROUTES_NAMED;
  return routes.slice(0, ROUTES_NAMED).join(', ') + (more > 0 ? ` and ${counted(more, 'other')}` : '');
}

/** Which live processes serve which roles and routes, and under which version of the configuration. */
export function Processes({ processes }: { processes: Process[] }) {
  const page = useSlice(processes, SHOWN);
  return (
    <Panel title="Processes" aside={<span class="muted">{count(processes.length)}</span>}>
      <Table columns={['Host', 'PID', 'Roles', 'Routes', 'Started', 'Configuration']}>
        {page.entries.map(({ id, host, pid, roles, routes, once, startedAt, version, loadedAt, outdated, refused }) => (
          <tr key={id}>
            <td>{visible(host)}</td>
            <td>{pid}</td>
            <td>
              {roles.join(', ')} {once && <code>--once</code>}
            </td>
            <td title={routes?.join(', ')}>{routesText(routes)}</td>
            <td>
              <Time at={startedAt} />
            </td>
            <td>
              <code>{version}</code> {loadedAt && <Time at={loadedAt} />}{' '}
              {outdated && <Badge tone="warn">Outdated</Badge>} {refused && <Badge tone="bad">Reload refused</Badge>}
            </td>
          </tr>
        ))}
      </Table>
      <Pager of={page} />
    </Panel>
  );
}
