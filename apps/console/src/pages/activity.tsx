import type { RouteDescription, RouteStatus } from '#api';
import { awaitsAnswers } from '../acknowledgements';
import { linkTo } from '../address';
import { RouteHistory } from '../charts/route-history';
import { AcknowledgementCounts } from '../parts/acknowledgement-counts';
import { BatchList } from '../parts/batch-list';
import { Flow } from '../parts/flow';
import { Facts, Panel, Table } from '../parts/panel';
import { PauseSwitch } from '../parts/route-controls';
import { Empty } from '../parts/states';
import { Badge } from '../parts/text';
import { TroubleList } from '../parts/trouble-list';
import { useMayAct } from '../session';
import { troublesOfRoute } from '../troubles';
import { count, counted, duration, size } from '../wording';

interface Props {
  route: RouteStatus;
  description: RouteDescription;
}

function closingRules(batch: RouteDescription['destinations'][number]['batch']): string {
  if (!batch) return 'not batched';
  const rules = [
    batch.count && counted(batch.count, 'item'),
    batch.bytes && size(batch.bytes),
    batch.windowMs && duration(batch.windowMs),
    batch.idleMs && `${duration(batch.idleMs)} idle`,
    batch.schedule && `schedule ${batch.schedule}`,
    batch.message && 'end of message',
    batch.until && `until ${batch.until}`,
    batch.expect && `expect ${batch.expect}`,
  ];
  return rules.filter(Boolean).join(' or ');
}

function Place({ kind, location }: { kind: string; location: string }) {
  return (
    <td>
      <div class="prose">
        <span class="muted">{kind}</span> <code>{location}</code>
      </div>
    </td>
  );
}

function Destinations({ route, description }: Props) {
  const offersPause = useMayAct() && description.destinations.length > 1;
  return (
    <Panel title="Destinations">
      <Table
        columns={[
          'Name',
          'Goes to',
          'Format',
          'Closes at',
          '#Pending',
          '#Held',
          '#Delivered',
          '#Failed attempts',
          ...(offersPause ? ['Actions'] : []),
        ]}
      >
        {description.destinations.map(({ name, kind, location, format, batch }) => {
          const { pending = 0, held = 0, delivered = 0, failures = 0, paused = false } = route.destinations[name] ?? {};
          return (
            <tr key={name}>
              <td>
                {name} {paused && <Badge tone="warn">Paused</Badge>}
              </td>
              <Place kind={kind} location={location} />
              <td>{format}</td>
              <td>{closingRules(batch)}</td>
              {[pending, held, delivered, failures].map((value, at) => (
                <td key={at} class="number">
                  {count(value)}
                </td>
              ))}
              {offersPause && (
                <td>
                  <div class="actions">
                    <PauseSwitch route={route.name} destination={name} paused={paused} />
                  </div>
                </td>
              )}
            </tr>
          );
        })}
      </Table>
    </Panel>
  );
}

function Sources({ route, description }: Props) {
  return (
    <Panel title="Sources">
      <Table columns={['Name', 'Comes from', 'Format', '#Parked']}>
        {description.sources.map(({ name, kind, location, polled }) => (
          <tr key={name}>
            <td>{name}</td>
            <Place kind={kind} location={location} />
            <td>{description.format}</td>
            <td class="number">{polled ? count(route.parkedBySource[name] ?? 0) : '–'}</td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}

export function Activity({ route, description }: Props) {
  const troubles = troublesOfRoute(route);
  const { backlog } = description;
  return (
    <>
      {troubles.length > 0 && <TroubleList troubles={troubles} />}
      <section class="panel stream" aria-label="Flow">
        <Flow route={route} description={description} />
        <Facts
          facts={[
            ['Messages', count(route.messages)],
            ['Items', count(route.items)],
            ['Dropped', count(route.dropped)],
            ['Duplicates', count(route.duplicates)],
            ['Backlog limit', `${counted(backlog.items, 'item')} or ${size(backlog.bytes)}`],
            [
              'Search by',
              [...description.indexes, ...(awaitsAnswers(route) ? ['control number'] : [])].join(', ') || 'id only',
            ],
          ]}
        />
      </section>
      {route.messages === 0 && (
        <p class="callout busy">
          <strong>No message has come yet.</strong> Send one to{' '}
          {description.sources.map(({ name, location }, at) => (
            <span key={name}>
              {at > 0 && ' or '}
              <code>{location}</code>
            </span>
          ))}
        </p>
      )}
      {awaitsAnswers(route) && <AcknowledgementCounts route={route} />}
      <RouteHistory route={route} />
      {Object.keys(route.destinations).length > 0 ? (
        <>
          <BatchList route={route.name} state="open" limit={8} />
          <BatchList route={route.name} state="delivered" limit={8} />
          <Destinations route={route} description={description} />
        </>
      ) : (
        <Panel title="Destinations">
          <Empty title="None">
            This route only reads <a href={linkTo.acknowledgements()}>acknowledgements</a>. Those that it matches count
            as dropped.
          </Empty>
        </Panel>
      )}
      <Sources route={route} description={description} />
    </>
  );
}
