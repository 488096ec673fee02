// What a partner's answers add up to.

import { counted, shortHash } from '#core';
import type { Answer } from '#formats';

const MOST_ANSWERS = 20;
const MOST_DOCUMENTS = 1000;
const MOST_ERRORS = 20;
const MOST_ERROR_LENGTH = 300;

/** A place counts an interchange's documents from 0. */
export interface Outcome {
  state: 'accepted' | 'partial' | 'rejected';
  text: string;
  atMs: number;
  isOfEnvelope?: boolean;
  /** The places of those that are rejected by number, in order. Absent for `partial` if the partner has not said which. */
  rejected?: number[];
  errors: [place: number, errors: string[]][];
}

export interface Answers {
  /** Those that differed from each other, oldest first. */
  answers: { kind: string; atMs: number; message: string; text: string; hash: string }[];
  outcome?: Outcome;
  /** Until there is an outcome: the places of the documents that answers on some of them have accepted. */
  acceptedSoFar?: number[];
}

function bounded(errors: string[]): string[] {
  const shown = errors.slice(0, MOST_ERRORS).map((error) => error.slice(0, MOST_ERROR_LENGTH).toWellFormed());
  return errors.length > MOST_ERRORS ? [...shown, `and ${errors.length - MOST_ERRORS} more`] : shown;
}

/** A document's control number is its place, counted from 1. */
function placeOf(control: string, count: number): number | undefined {
  return /^[1-9]\d*$/.test(control) && Number(control) <= count ? Number(control) - 1 : undefined;
}

/** Some partners answer an interchange's documents in several acknowledgements. Gives the places of one such. */
function someOf(answer: Answer, count: number): number[] | undefined {
  const places = [...new Set(answer.documents.flatMap(({ control }) => placeOf(control, count) ?? []))];
  return places.length > 0 && places.length === answer.count && answer.count < count ? places : undefined;
}

function verdictOf(answer: Answer, count: number, earlier?: Outcome): Pick<Outcome, 'state' | 'rejected' | 'errors'> {
  const named = new Map(answer.documents.map((document) => [placeOf(document.control, count), document]));
  const hasStranger = answer.documents.some((one) => !one.isAccepted && placeOf(one.control, count) === undefined);
  named.delete(undefined);
  const places = [...named.keys()] as number[];
  const isUnnamed = (place: number) => places.length > 0 && !named.has(place);
  const errors = [
    ...(earlier?.errors.filter(([place]) => isUnnamed(place)) ?? []),
    ...places.map((place): Outcome['errors'][number] => [place, bounded(named.get(place)?.errors ?? [])]),
  ]
    .filter(([, list]) => list.length > 0)
    .sort(([a], [b]) => a - b)
    .slice(0, MOST_DOCUMENTS);
  const isOfSome = !!someOf(answer, count);
  const everyPlace = () => Array.from({ length: count }, (_, place) => place);
  if (answer.verdict === 'rejected' && !isOfSome) return { state: 'rejected', errors };

  let rejected = places.filter((place) => answer.verdict === 'rejected' || !named.get(place)?.isAccepted);
  const said = answer.verdict === 'partial' && !isOfSome ? count - (answer.accepted ?? count) : 0;
  if (said > rejected.length && places.length - rejected.length === answer.accepted)
    rejected = everyPlace().filter((place) => !named.get(place)?.isAccepted);
  else if (hasStranger || said > rejected.length || (answer.verdict === 'partial' && rejected.length === 0))
    return { state: 'partial', errors };
  if (isOfSome && earlier?.state === 'partial' && !earlier.rejected) return { state: 'partial', errors };
  const before = earlier?.rejected ?? (isOfSome && earlier?.state === 'rejected' ? everyPlace() : []);
  rejected = [...rejected, ...before.filter(isUnnamed)].sort((a, b) => a - b);
  if (rejected.length === 0) return { state: 'accepted', errors };
  return { state: rejected.length === count ? 'rejected' : 'partial', rejected, errors };
}

function textOf(answer: Answer, count: number, { state, rejected, errors }: ReturnType<typeof verdictOf>): string {
  const some = rejected
    ? `${rejected.length} of ${counted(count, 'document')}`
    : 'some documents, and does not say which';
  const what = answer.verdict === 'noted' ? 'the envelope' : state === 'partial' ? some : 'the interchange';
  const strangers = answer.documents.filter(({ control }) => placeOf(control, count) === undefined);
  const first = [
    ...errors.map(([place, list]) => ({ control: place + 1, errors: list, isAccepted: !rejected?.includes(place) })),
    ...strangers,
  ].find((one) => one.errors.length > 0 && (state !== 'partial' || !rejected || !one.isAccepted));
  const causes = [
    ...answer.causes,
    ...(first ? [`document ${first.control}: ${first.errors.slice(0, 3).join('; ')}`] : []),
  ];
  const why = causes.length > 0 ? `: ${bounded(causes).join('; ')}` : '';
  return `The ${answer.kind} ${state === 'accepted' ? 'accepts' : 'rejects'} ${what}${why}`;
}

/** Adds an answer to an interchange of `count` documents. Gives `known` itself for one that has come before. */
export function withAnswer(known: Answers, count: number, answer: Answer, message: string, atMs: number): Answers {
  const { kind, verdict, causes, accepted, documents, isOfEnvelope } = answer;
  const hash = shortHash(JSON.stringify([kind, verdict, causes, accepted, documents]), 12);
  if (known.answers.some((one) => one.hash === hash)) return known;
  const earlier = known.outcome;
  const judged = verdictOf(answer, count, earlier);
  const some = !earlier && judged.state === 'accepted' && someOf(answer, count);
  const soFar = some ? [...new Set([...(known.acceptedSoFar ?? []), ...some])] : undefined;
  const acceptedSoFar = soFar && soFar.length < count ? soFar : undefined;
  const text = acceptedSoFar
    ? `The ${kind} leaves ${count - acceptedSoFar.length} of ${counted(count, 'document')} without an answer, and accepts the rest`
    : textOf(answer, count, judged);
  // An interchange that was sent twice may be accepted by a 997, and then rejected as a duplicate by a TA1.
  const decides = verdict !== 'noted' && !acceptedSoFar && (!isOfEnvelope || !earlier || earlier.isOfEnvelope);
  return {
    answers: [...known.answers, { kind, atMs, message, text, hash }].slice(-MOST_ANSWERS),
    outcome: decides ? { ...judged, text, atMs, isOfEnvelope } : earlier,
    acceptedSoFar: decides ? undefined : (acceptedSoFar ?? known.acceptedSoFar),
  };
}
