import type { Fields } from '#core';
import { quoted } from '../faults';
import { withoutZeros, type Answer } from './answer';
import { elementOf } from './segment';

/** By the note code in TA105. */
const CAUSES = [
  'no cause is given',
  'the control numbers in ISA13 and IEA02 differ',
  'the standard in ISA11 is not supported',
  'the version in ISA12 is not supported',
  'the segment terminator is invalid',
  "the sender's qualifier in ISA05 is invalid",
  'the sender ID in ISA06 is invalid',
  "the receiver's qualifier in ISA07 is invalid",
  'the receiver ID in ISA08 is invalid',
  'the receiver ID in ISA08 is unknown',
  'the authorization qualifier in ISA01 is invalid',
  'the authorization in ISA02 is invalid',
  'the security qualifier in ISA03 is invalid',
  'the security information in ISA04 is invalid',
  'the date in ISA09 is invalid',
  'the time in ISA10 is invalid',
  'the standards identifier in ISA11 is invalid',
  'the version in ISA12 is invalid',
  'the control number in ISA13 is invalid',
  'the request for an acknowledgement in ISA14 is invalid',
  'the test indicator in ISA15 is invalid',
  'the count of groups in IEA01 is invalid',
  'the envelopes are out of order',
  'it ends too early',
  'its content, such as a GS, is invalid',
  'the control number in ISA13 is a duplicate',
  'the element separator is invalid',
  'the component separator is invalid',
  'the date for deferred delivery is invalid',
  'the time for deferred delivery is invalid',
  'the time code for deferred delivery is invalid',
  'the grade of service is invalid',
  'the repetition separator is invalid',
];

const VERDICTS = new Map([
  ['R', (what: string) => `rejected ${what}`],
  ['E', (what: string) => `accepted ${what} with errors`],
]);

/** What a partner's TA1 holds against one of our interchanges. Nothing if it accepts it without errors. */
export function complaintOf(ta1: Fields, isa: Fields): string | undefined {
  const verdict = elementOf(ta1, 'TA104');
  if (verdict === 'A') return undefined;
  const what = `interchange ${elementOf(ta1, 'TA101')} of ${elementOf(ta1, 'TA102')} at ${elementOf(ta1, 'TA103')}`;
  const said = VERDICTS.get(verdict)?.(what) ?? `gave the unknown verdict ${quoted(verdict)} on ${what}`;
  return `the partner ${quoted(elementOf(isa, 'ISA06'))} ${said}: ${causeOf(ta1)}`;
}

function causeOf(ta1: Fields): string {
  const code = elementOf(ta1, 'TA105');
  return `${CAUSES[Number(code)] ?? 'ask the partner what the code means'} (TA1 note code ${code || 'missing'})`;
}

/** A TA1 that accepts says nothing of the documents, so their 997 is still awaited. */
export function answerOfTa1(ta1: Fields, isa: Fields): Answer {
  const verdict = elementOf(ta1, 'TA104');
  return {
    kind: 'TA1',
    standard: 'x12',
    sender: elementOf(isa, 'ISA08'),
    receiver: elementOf(isa, 'ISA06'),
    control: withoutZeros(elementOf(ta1, 'TA101')),
    verdict: verdict === 'R' ? 'rejected' : verdict === 'A' || verdict === 'E' ? 'noted' : undefined,
    isOfEnvelope: true,
    causes: verdict === 'A' ? [] : [causeOf(ta1)],
    documents: [],
  };
}

/** A TA3 may say that a network could not deliver one of our interchanges, so a person has to see it. */
export function noticeOf(_ta3: Fields, isa: Fields): string {
  return `${quoted(elementOf(isa, 'ISA06'))} sent a delivery notice (TA3) on an interchange; read it, then discard it`;
}
