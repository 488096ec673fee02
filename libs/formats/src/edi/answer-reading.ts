import { isFields, type Fields, type Value } from '#core';
import { quoted } from '../faults';
import { isAcknowledgement, withoutZeros, type Answer, type DocumentAnswer } from './answer';
import { ELEMENT_CODES, explained, GROUP_CODES, SEGMENT_CODES, SET_CODES, SYNTAX_CODES } from './answer-codes';
import { elementOf } from './segment';
import type { Parties } from './writer';

type Verdicts = Map<string, Answer['verdict']>;

/** AK901, AK501 and IK501. M, W and X are rejections for reasons of security. */
const X12_VERDICTS: Verdicts = new Map([
  ...['A', 'E'].map((code) => [code, 'accepted'] as const),
  ['P', 'partial'],
  ...['R', 'M', 'W', 'X'].map((code) => [code, 'rejected'] as const),
]);

/** Data element 0083. Those below 4, and 5 and 6, are of older versions. */
const ACTIONS: Verdicts = new Map([
  ...['1', '2', '5', '7', '8'].map((code) => [code, 'accepted'] as const),
  ['3', 'partial'],
  ...['4', '6'].map((code) => [code, 'rejected'] as const),
]);
const RECEIVED = '8';

/** In their order in the message, also where `loops` has nested them. */
function segmentsOf({ segments }: Fields): Fields[] {
  return (Array.isArray(segments) ? segments : []).filter(isFields).flatMap((one) => [one, ...segmentsOf(one)]);
}

/** An element by its number, and a later component as `2_2`. */
function elementsOf(segment: Fields): (place: number | string) => string {
  return (place) => elementOf(segment, `${segment.tag as string}0${place}`);
}

function answeredParties(item: Fields, sender: string, receiver: string): Parties {
  return { sender: elementOf(item, receiver), receiver: elementOf(item, sender) };
}

function numberOf(text: string): number | undefined {
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

function x12Answers(item: Fields, kind: '997' | '999'): Answer[] {
  const start = (group: string, control: string): Answer => ({
    kind,
    standard: 'x12',
    ...answeredParties(item, 'sender', 'receiver'),
    groupParties: answeredParties(item, 'groupSender', 'groupReceiver'),
    group,
    test: item.test === true,
    control: withoutZeros(control),
    causes: [],
    documents: [],
  });
  const answers: Answer[] = [];
  let segmentName = 'a segment';
  for (const segment of segmentsOf(item)) {
    const at = elementsOf(segment);
    const codes = (...places: number[]) => places.map(at).filter(Boolean);
    if (segment.tag === 'AK1') answers.push(start(at(1), at(2)));
    const answer = answers.at(-1);
    const document = answer?.documents.at(-1);
    switch (segment.tag) {
      case 'AK2':
        answer?.documents.push({ control: withoutZeros(at(2)), isAccepted: true, errors: [] });
        break;
      case 'AK3':
      case 'IK3':
        segmentName = `segment ${at(2)} (${at(1)}${at(3) && `, loop ${at(3)}`})`;
        document?.errors.push(`${segmentName}: ${at(4) ? explained(SEGMENT_CODES, at(4)) : 'it is in error'}`);
        break;
      case 'AK4':
      case 'IK4': {
        const element = `element ${at(1)}${at('1_2') && `, component ${at('1_2')}`}${at(4) && `, ${quoted(at(4))}`}`;
        document?.errors.push(`${segmentName}, ${element}: ${explained(ELEMENT_CODES, at(3))}`);
        break;
      }
      case 'AK5':
      case 'IK5':
        if (!document) break;
        document.isAccepted = X12_VERDICTS.get(at(1)) === 'accepted';
        document.errors.unshift(...codes(2, 3, 4, 5, 6).map((code) => explained(SET_CODES, code)));
        break;
      case 'AK9':
        if (!answer) break;
        Object.assign(answer, { verdict: X12_VERDICTS.get(at(1)), count: numberOf(at(2)), accepted: numberOf(at(4)) });
        answer.causes = codes(5, 6, 7, 8, 9).map((code) => explained(GROUP_CODES, code));
        if (at(1) === 'E') answer.causes.unshift('errors were noted');
    }
  }
  return answers.length > 0 ? answers : [start('', '')];
}

function contrlAnswer(item: Fields): Answer {
  const parties = answeredParties(item, 'sender', 'receiver');
  const answer: Answer = {
    kind: 'CONTRL',
    standard: 'edifact',
    ...parties,
    test: item.test === true,
    control: '',
    causes: [],
    documents: [],
  };
  let segmentName = 'a segment';
  let document: DocumentAnswer | undefined;
  for (const segment of segmentsOf(item)) {
    const at = elementsOf(segment);
    /** A code is followed by the service segment and the element that it is about. */
    const errorAt = (place: number) => {
      const where = at(place + 1) && `${at(place + 1)}${at(place + 2) && `, element ${at(place + 2)}`}: `;
      return at(place) ? [where + explained(SYNTAX_CODES, at(place))] : [];
    };
    switch (segment.tag) {
      case 'UCI':
        answer.control = withoutZeros(at(1));
        Object.assign(answer, { sender: at(2), receiver: at(3), groupParties: parties, verdict: ACTIONS.get(at(4)) });
        answer.isOfEnvelope = at(4) === RECEIVED;
        answer.causes = answer.isOfEnvelope ? ['it confirms the receipt alone'] : errorAt(5);
        break;
      // An interchange that Millrace writes has one group at most.
      case 'UCF':
        if (answer.verdict !== 'rejected') answer.verdict = ACTIONS.get(at(4));
        answer.causes.push(...errorAt(5));
        break;
      case 'UCM':
        document = { control: withoutZeros(at(1)), isAccepted: ACTIONS.get(at(3)) === 'accepted', errors: errorAt(4) };
        answer.documents.push(document);
        break;
      case 'UCS':
        segmentName = `segment ${at(1)}`;
        if (at(2)) document?.errors.push(`${segmentName}: ${explained(SYNTAX_CODES, at(2))}`);
        break;
      case 'UCD': {
        const element = `element ${at(2)}${at('2_2') && `, component ${at('2_2')}`}`;
        document?.errors.push(`${segmentName}, ${element}: ${explained(SYNTAX_CODES, at(1))}`);
      }
    }
  }
  return answer;
}

/** What an item of X12 or EDIFACT says of our interchanges. Nothing unless it is an acknowledgement. */
export function answersOf(item: Value): Answer[] | undefined {
  if (!isFields(item) || !isAcknowledgement(item.type)) return undefined;
  return item.type === 'CONTRL' ? [contrlAnswer(item)] : x12Answers(item, item.type as '997' | '999');
}
