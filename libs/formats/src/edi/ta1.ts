import type { Fields } from '#core';
import { quoted } from '../faults';
import { withoutZeros, type Answer } from './answer';
import { meaningOf, NOTE_CODES } from './answer-codes';
import { elementOf } from './segment';

export function isTestIsa(isa: Fields): boolean {
  return /^[TI]/i.test(elementOf(isa, 'ISA15'));
}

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
  return `${meaningOf(NOTE_CODES, code || '0')} (TA1 note code ${code || 'missing'})`;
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
    test: isTestIsa(isa),
    causes: verdict === 'A' ? [] : [causeOf(ta1)],
    documents: [],
  };
}

/** A TA3 may say that a network could not deliver one of our interchanges, so a person has to see it. */
export function noticeOf(_ta3: Fields, isa: Fields): string {
  return `${quoted(elementOf(isa, 'ISA06'))} sent a delivery notice (TA3) on an interchange; read it, then discard it`;
}
