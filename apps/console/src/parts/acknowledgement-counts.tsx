import type { RouteStatus } from '#api';
import { filterOfCount, STATE_NAMES, STATES } from '../acknowledgements';
import { linkTo } from '../address';
import { count } from '../wording';
import { Panel, Table } from './panel';

/** For each destination of the route that awaits acknowledgements. */
export function AcknowledgementCounts({ route: { name: route, destinations } }: { route: RouteStatus }) {
  return (
    <Panel title="Acknowledgements" aside={<a href={linkTo.acknowledgements({ route })}>All interchanges</a>}>
      <Table columns={['Destination', ...STATE_NAMES.map((state) => `#${STATES[state]}`)]}>
        {Object.entries(destinations).map(
          ([name, { acknowledgements: counts }]) =>
            counts && (
              <tr key={name}>
                <td>{name}</td>
                {STATE_NAMES.map((state) => (
                  <td key={state} class="number muted">
                    {counts[state] === 0 ? (
                      0
                    ) : (
                      <a href={linkTo.acknowledgements({ route, ...filterOfCount(state) })}>{count(counts[state])}</a>
                    )}
                  </td>
                ))}
              </tr>
            ),
        )}
      </Table>
    </Panel>
  );
}
