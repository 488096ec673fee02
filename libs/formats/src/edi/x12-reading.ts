import { ItemError, type Fields } from '#core';
import { BEYOND_ASCII, type ByteText } from './byte-text';
import { OPENING_LENGTH, withHeader, withPresent, type Opening, type ReadDialect, type Standard } from './dialect';
import { elementOf } from './segment';
import { complaintOf, isTestIsa, noticeOf } from './ta1';

export const X12: Standard = {
  noun: 'transaction set',
  interchange: { header: 'ISA', trailer: 'IEA', control: 'ISA13', count: 'IEA01', reference: 'IEA02' },
  group: { header: 'GS', trailer: 'GE', control: 'GS06', count: 'GE01', reference: 'GE02' },
  item: { header: 'ST', trailer: 'SE', control: 'ST02', count: 'SE01', reference: 'SE02' },
  binary: new Map([
    ['BIN', 2],
    ['BDS', 3],
  ]),
};

const ISA_ELEMENTS = 16;

/** From this version of the interchange on, ISA11 is the repetition separator. */
export function hasRepeats(interchangeVersion: string): boolean {
  return interchangeVersion >= '00402';
}

/** A character of UTF-8, or else a byte. */
const CHARACTER = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[^]/g;
/** An element separator that is no character of UTF-8, or a component separator and terminator that only look like one. */
const BYTE_DELIMITERS =
  /^ISA(?:[\x80-\xff][^\x80-\xbf]|([^\x80-\xff])(?:(?:(?!\1).)*\1){15}[\xc2-\xdf][\x80-\xbf][A-Z])/s;

/** Counts the separators of an ISA, which a sender may not have padded, and a transfer may have wrapped. */
function open(raw: string, codec: ByteText): Opening {
  const isUnicode = codec.encoding.multiByte && BEYOND_ASCII.test(raw) && !BYTE_DELIMITERS.test(raw);
  const characters = raw.match(isUnicode ? CHARACTER : /[^]/g) ?? [];
  let index = 0;
  const next = (): string => {
    while (codec.breaks.includes(characters[index] ?? '?')) index++;
    const character = characters[index++];
    if (character !== undefined) return character;
    const isCut = raw.length < OPENING_LENGTH && !raw.includes('IEA');
    throw new ItemError(isCut ? 'it is cut short within ISA' : `ISA lacks some of its ${ISA_ELEMENTS} elements`);
  };
  for (let letter = 0; letter < 3; letter++) next();
  const element = next();
  const header: Fields = { tag: 'ISA' };
  let repetition = '';
  for (let number = 1; number < ISA_ELEMENTS; number++) {
    let value = '';
    for (let character = next(); character !== element; character = next()) value += character;
    if (number === 11) repetition = value;
    else header[`ISA${String(number).padStart(2, '0')}`] = codec.text(value);
  }
  if (!hasRepeats(elementOf(header, 'ISA12')) || /[A-Za-z\d ]/.test(repetition)) repetition = '';
  const component = next();
  const afterComponent = index;
  let terminator = next();
  if (index > afterComponent + 1 && /[A-Z \t]/.test(terminator)) {
    index = afterComponent + (characters[afterComponent] === '\r' && characters[afterComponent + 1] === '\n' ? 2 : 1);
    terminator = characters[index - 1] as string;
  }
  const isaLength = characters.slice(0, index).join('').length;
  const { length, release } = extensionOf(raw.slice(isaLength), element, terminator, codec);
  return { header, length: isaLength + length, delimiters: { element, component, repetition, release, terminator } };
}

/** An ISX straight after ISA may name a release character, so it is part of the opening. */
function extensionOf(raw: string, element: string, terminator: string, codec: ByteText) {
  const start = raw.length - raw.trimStart().length;
  const end = raw.indexOf(terminator, start);
  const [tag, release = ''] = codec.withoutBreaks(raw.slice(start, Math.max(end, start))).split(element, 2);
  if (tag !== 'ISX') return { length: 0, release: '' };
  if (release.length > 1) throw new ItemError('the release character in ISX01 must be one byte');
  return { length: end + terminator.length, release };
}

export const x12Reading: ReadDialect = {
  ...X12,
  needsGroup: true,
  texts: new Set(['MSG01', 'MTX02', 'MTX03', 'N102', 'N201', 'N202', 'N301', 'N302', 'N401', 'NTE02', 'PID05']),
  controls: new Set(['ISB', 'ISE']),
  answers: new Map([
    ['TA1', complaintOf],
    ['TA3', noticeOf],
  ]),
  // Within a banner, the letters count only with the two digits of ISA01.
  opening: /^ISA[^\w\s:.,=/-]|ISA([^A-Z\d ]{1,4})\d\d\1/,
  howItStarts: 'an X12 interchange starts with ISA',
  open,
  describe({ interchange, group, item }) {
    const value: Fields = {
      type: elementOf(item, 'ST01'),
      control: elementOf(item, 'ST02'),
      sender: elementOf(interchange, 'ISA06'),
      receiver: elementOf(interchange, 'ISA08'),
      version: elementOf(group, 'GS08'),
      test: isTestIsa(interchange),
    };
    withPresent(value, {
      senderQualifier: elementOf(interchange, 'ISA05'),
      receiverQualifier: elementOf(interchange, 'ISA07'),
      interchangeVersion: elementOf(interchange, 'ISA12'),
      interchangeControl: elementOf(interchange, 'ISA13'),
      group: elementOf(group, 'GS01'),
      groupSender: elementOf(group, 'GS02'),
      groupReceiver: elementOf(group, 'GS03'),
      groupControl: elementOf(group, 'GS06'),
      agency: elementOf(group, 'GS07'),
    });
    return withHeader(value, item, ['ST01', 'ST02']);
  },
};
