import { ACKNOWLEDGEMENT_STATES } from '#core';
import type { Api } from '#gateway';
import { asText, counted, table } from '../terminal';

export function stateOf({ state, resolved }: Api.Acknowledgement): string {
  return resolved ? `${state}, ${resolved.action}` : state;
}

function factLines(sent: Api.AcknowledgementDetails): string[] {
  const { batch, route, destination, sender, state, type, count, rejected, resolved } = sent;
  const { action = '', at, actor, batch: again } = resolved ?? {};
  const ofThose = state === 'partial' ? `, ${rejected ?? 'some'} rejected` : '';
  const facts = {
    batch,
    to: `${route} > ${destination}`,
    sender,
    content: `${counted(count, 'document')} of type ${type}${ofThose}`,
    sent: sent.sentAt,
    due: sent.dueAt,
    [action]: [at, actor && `by ${actor}`, again && `as ${again}`].filter(Boolean).join(' '),
  };
  return table(
    Object.entries(facts).filter(([, value]) => value),
    '  ',
  );
}

function section(headings: string[], rows: (string | undefined)[][]): string[] {
  return rows.length > 0 ? ['', ...table([headings, ...rows], '  ')] : [];
}

/** An interchange, with the partner's answers and each document's errors. */
export function interchangeLines(sent: Api.AcknowledgementDetails): string[] {
  const documents = sent.documents.flatMap(({ control, state, item, errors: [first, ...others] }) => [
    [control, state, item, first],
    ...others.map((error) => ['', '', '', error]),
  ]);
  return [
    asText(`interchange ${sent.control} to ${sent.receiver}: ${stateOf(sent)}`),
    ...factLines(sent),
    ...section(
      ['ANSWERED', 'KIND', 'MESSAGE', 'SAYS'],
      sent.answers.map(({ at, kind, message, text }) => [at, kind, message, text]),
    ),
    ...section(['DOCUMENT', 'STATE', 'ITEM', 'ERRORS'], documents),
  ];
}

/** Rows for the facts of an item's trace. */
export function itemAnswerRows({ batch, control, state, cause, errors }: Api.ItemAcknowledgement): string[][] {
  const reasons = errors.length === 0 && cause ? [cause] : errors;
  return [['acknowledgement', `${state} in interchange ${control} (${batch})`], ...reasons.map((text) => ['', text])];
}

/** Nothing unless a destination awaits acknowledgements. */
export function countLines(routes: Api.RouteStatus[]): string[] {
  const rows = routes.flatMap(({ name, destinations }) =>
    Object.entries(destinations).flatMap(([to, { acknowledgements: counts }]) =>
      counts ? [[`${name} > ${to}`, ...ACKNOWLEDGEMENT_STATES.map((state) => counts[state])]] : [],
    ),
  );
  const headings = ['ACKNOWLEDGEMENTS', ...ACKNOWLEDGEMENT_STATES.map((state) => state.toUpperCase())];
  return rows.length > 0 ? [...table([headings, ...rows]), ''] : [];
}
