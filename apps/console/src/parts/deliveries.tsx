import type { Trace } from '#api';
import { apiPath } from '../api';
import { useReading } from '../reading';
import { visible } from '../wording';
import { ItemAnswer } from './acknowledgement';
import { Cause } from './batch-list';
import { BatchActions } from './mending';
import { Panel, Table } from './panel';
import { Badge, IdLink } from './text';

function BatchActionsById({ id }: { id: string }) {
  const batch = useReading<Trace>(apiPath(['trace', id], { limit: 1 }), false).data?.batch;
  return batch ? <BatchActions batch={batch} /> : null;
}

/** What became of an item at each destination. */
export function Deliveries({ deliveries }: { deliveries: NonNullable<Trace['deliveries']> }) {
  return (
    <Panel title="Deliveries">
      <Table columns={['Destination', 'State', 'In batch', 'Actions']}>
        {deliveries.map(({ destination, state, batch, name, acknowledgement, ...wait }) => (
          <tr key={`${destination} ${batch} ${state} ${wait.waitsFor}`}>
            <td>{destination}</td>
            <td>
              <Badge>{state}</Badge>
            </td>
            <td>
              {batch && <IdLink id={batch} />}
              {name !== undefined && (
                <div class="prose">
                  <code class="file-name">{visible(name)}</code>
                </div>
              )}
              {wait.cause && <Cause of={wait} />}
              {acknowledgement && <ItemAnswer of={acknowledgement} />}
            </td>
            <td class="number">{batch && <BatchActionsById id={batch} />}</td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
