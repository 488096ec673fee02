import type { Acknowledgement, AcknowledgementDetails, ItemAcknowledgement, Replayed } from '#api';
import { documentsOf, isTrouble } from '../acknowledgements';
import { linkTo } from '../address';
import { post } from '../api';
import { useSlice } from '../reading';
import { count, counted, visible } from '../wording';
import { Action } from './action';
import { Facts, Panel, Table, type Fact } from './panel';
import { Pager } from './states';
import { Badge, IdLink, Time, toneOf } from './text';

const DOCUMENTS_SHOWN = 25;

export function StateBadges({ of: { state, resolved } }: { of: Acknowledgement }) {
  return (
    <>
      <Badge tone={resolved ? '' : toneOf(state)}>{state}</Badge> {resolved && <Badge>{resolved.action}</Badge>}
    </>
  );
}

function resendingText({ state, receiver, count: all, rejected }: Acknowledgement): string {
  const sends = (documents: string) => `${receiver} gets ${documents} again, unchanged, under a new control number.`;
  if (state === 'rejected') return sends(counted(all, 'document'));
  if (state === 'overdue')
    return `${sends(counted(all, 'document'))} If only the acknowledgement was lost, the partner then has each twice.`;
  if (rejected !== undefined) return sends(counted(rejected, 'rejected document'));
  return `The partner has not said which documents it rejects. ${sends(`all ${count(all)}`)} It then has the accepted ones twice.`;
}

export function AcknowledgementActions({ of: sent }: { of: Acknowledgement }) {
  const { batch, control, receiver, state, rejected, resolved } = sent;
  if (!isTrouble(state) || resolved?.action === 'resent') return null;
  const all = state === 'partial' && rejected === undefined;
  async function resend() {
    const resent = await post<Replayed>(['acknowledgements', batch, 'resend'], { all });
    return { text: `Sending ${counted(resent.count, 'document')} of interchange ${control} again, as ${resent.id}.` };
  }
  async function dismiss() {
    await post(['acknowledgements', batch, 'dismiss']);
    return { text: `Interchange ${control} is dismissed.` };
  }
  const dismissal = {
    title: `Dismiss interchange ${control}?`,
    text: `Nothing is sent to ${receiver}. It no longer counts as a trouble, and is kept only as long as other batches.`,
  };
  return (
    <div class="actions">
      <Action
        label={all ? 'Send all again' : 'Send again'}
        run={resend}
        confirm={{ title: `Send the documents of interchange ${control} again?`, text: resendingText(sent) }}
      />
      {!resolved && <Action label="Dismiss" tone="danger" run={dismiss} confirm={dismissal} />}
    </div>
  );
}

export function factsOfInterchange(sent: Acknowledgement): Fact[] {
  const { sender, receiver, type, sentAt, dueAt, answeredAt, resolved } = sent;
  return [
    ['Partner', <a href={linkTo.acknowledgements({ partner: receiver })}>{visible(receiver)}</a>],
    ['Sender', visible(sender)],
    ['Type', visible(type)],
    ['Documents', documentsOf(sent)],
    ['Sent', <Time at={sentAt} />],
    ['Answer due', dueAt && <Time at={dueAt} />],
    ['Answered', answeredAt && <Time at={answeredAt} />],
    [
      resolved?.action === 'resent' ? 'Sent again' : 'Dismissed',
      resolved && (
        <>
          <Time at={resolved.at} /> {resolved.actor && `by ${visible(resolved.actor)}`}
        </>
      ),
    ],
    ['New batch', resolved?.batch && <IdLink id={resolved.batch} />],
  ];
}

export function Verdict({ of: { state, cause, resolved } }: { of: Acknowledgement }) {
  const text = state === 'overdue' ? 'The partner has not acknowledged it in time. A late answer still counts.' : cause;
  return text ? <p class={`callout ${resolved ? '' : toneOf(state)}`}>{visible(text)}</p> : null;
}

function Lines({ texts }: { texts: string[] }) {
  return (
    <ul class="prose">
      {texts.map((text, at) => (
        <li key={at}>{visible(text)}</li>
      ))}
    </ul>
  );
}

export function Documents({ documents }: Pick<AcknowledgementDetails, 'documents'>) {
  const page = useSlice(documents, DOCUMENTS_SHOWN);
  return (
    <>
      <div class="wrapping">
        <Table columns={['Document', 'State', 'Item', 'Errors']}>
          {page.entries.map(({ control, state, item, errors }) => (
            <tr key={control}>
              <td>No. {control}</td>
              <td>
                <Badge>{state}</Badge>
              </td>
              <td>{item && <IdLink id={item} />}</td>
              <td>
                <Lines texts={errors} />
              </td>
            </tr>
          ))}
        </Table>
      </div>
      <Pager of={page} />
    </>
  );
}

/** In the trace of a batch. */
export function AcknowledgementPanel({ of: sent }: { of: AcknowledgementDetails }) {
  return (
    <Panel title="Acknowledgement" aside={<AcknowledgementActions of={sent} />}>
      <Verdict of={sent} />
      <Facts
        facts={[
          ['Interchange', <a href={linkTo.acknowledgement(sent.batch)}>{visible(sent.control)}</a>],
          ['State', <StateBadges of={sent} />],
          ...factsOfInterchange(sent),
        ]}
      />
      {sent.documents.length > 0 && <Documents documents={sent.documents} />}
    </Panel>
  );
}

/** In the trace of an item. */
export function ItemAnswer({ of: { batch, control, state, cause, errors } }: { of: ItemAcknowledgement }) {
  return (
    <div class="prose answer">
      <Badge>{state}</Badge> in <a href={linkTo.acknowledgement(batch)}>interchange {visible(control)}</a>
      <Lines texts={errors.length === 0 && cause ? [cause] : errors} />
    </div>
  );
}
