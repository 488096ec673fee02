import type { AcknowledgementDetails } from '#api';
import { linkTo, useTitle } from '../address';
import { apiPath } from '../api';
import { AcknowledgementActions, Documents, factsOfInterchange, StateBadges, Verdict } from '../parts/acknowledgement';
import { Facts, Panel, Table } from '../parts/panel';
import { Empty, Loaded } from '../parts/states';
import { IdLink, Time } from '../parts/text';
import { useReading } from '../reading';
import { count, visible } from '../wording';

function Answers({ answers }: Pick<AcknowledgementDetails, 'answers'>) {
  if (answers.length === 0) return <Empty title="The partner has not answered" />;
  return (
    <div class="wrapping">
      <Table columns={['Received', 'Kind', 'In message', 'Says']}>
        {answers.map(({ at, kind, message, text }, place) => (
          <tr key={place}>
            <td>
              <Time at={at} />
            </td>
            <td>{kind}</td>
            <td>
              <IdLink id={message} />
            </td>
            <td>
              <div class="prose">{visible(text)}</div>
            </td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

function Interchange({ sent }: { sent: AcknowledgementDetails }) {
  const { batch, route, destination, control, answers, documents, state, rejected = 0 } = sent;
  const isCut = state === 'partial' && rejected > documents.filter((one) => one.state === 'rejected').length;
  return (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            <a href={linkTo.overview()}>Overview</a> / <a href={linkTo.route(route)}>{route}</a> /{' '}
            <a href={linkTo.acknowledgements({ route })}>Acknowledgements</a>
          </p>
          <h1>
            Interchange {visible(control)} <StateBadges of={sent} />
          </h1>
        </div>
        <AcknowledgementActions of={sent} />
      </div>
      <Verdict of={sent} />
      <div class="panel">
        <Facts
          facts={[
            ...factsOfInterchange(sent),
            ['Destination', destination],
            ['Batch and items', <IdLink id={batch} />],
          ]}
        />
      </div>
      {documents.length > 0 && (
        <Panel title="Faulty documents" aside={isCut && `The first ${count(documents.length)}`}>
          <Documents documents={documents} />
        </Panel>
      )}
      <Panel title="Answers">
        <Answers answers={answers} />
      </Panel>
    </>
  );
}

export function AcknowledgementPage({ id }: { id: string }) {
  const reading = useReading<AcknowledgementDetails>(apiPath(['acknowledgements', id]));
  useTitle(reading.data ? `Interchange ${reading.data.control}` : id);
  return <Loaded reading={reading}>{(sent) => <Interchange sent={sent} />}</Loaded>;
}
