import { ItemError, type Fields } from '#core';
import { quoted } from '../faults';
import type { ByteText } from './byte-text';
import { withHeader, withPresent, type Opening, type ReadDialect, type Standard } from './dialect';
import { elementOf } from './segment';
import { complaintOf } from './ta1';

export const X12: Standard = {
  noun: 'transaction set',
  interchange: { header: 'ISA', trailer: 'IEA', control: 'ISA13' },
  group: { header: 'GS', trailer: 'GE', control: 'GS06' },
  item: { header: 'ST', trailer: 'SE', control: 'ST02' },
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

/** Counts the separators of an ISA, which a sender may not have padded, and a transfer may have wrapped. */
function open(raw: string, codec: ByteText): Opening {
  const characters = raw.match(codec.encoding.multiByte ? /[\xc0-\xff][\x80-\xbf]*|[^]/g : /[^]/g) ?? [];
  let index = 0;
  const next = (): string => {
    while (codec.breaks.includes(characters[index] ?? '?')) index++;
    const character = characters[index++];
    if (character === undefined) throw new ItemError(`ISA is cut short, or lacks some of its ${ISA_ELEMENTS} elements`);
    return character;
  };
  if (!codec.withoutBreaks(raw).startsWith('ISA')) {
    throw new ItemError(
      `an X12 interchange starts with ISA, not with ${quoted(raw.slice(0, 3))}; check "format" and "encoding"`,
    );
  }
  for (let letter = 0; letter < 3; letter++) next();
  const element = next();
  const header: Fields = { tag: 'ISA' };
  let repetition = '';
  for (let number = 1; number < ISA_ELEMENTS; number++) {
    let value = '';
    for (let character = next(); character !== element; character = next()) value += character;
    header[`ISA${String(number).padStart(2, '0')}`] = codec.text(value);
    if (number === 11) repetition = value;
  }
  if (!hasRepeats(elementOf(header, 'ISA12')) || /[A-Za-z\d ]/.test(repetition)) repetition = '';
  const component = next();
  const afterComponent = index;
  let terminator = next();
  if (index > afterComponent + 1 && /[A-Z \t]/.test(terminator)) {
    index = afterComponent + (characters[afterComponent] === '\r' && characters[afterComponent + 1] === '\n' ? 2 : 1);
    terminator = characters[index - 1] as string;
  }
  const length = characters.slice(0, index).join('').length;
  return { header, length, delimiters: { element, component, repetition, release: '', terminator } };
}

export const x12Reading: ReadDialect = {
  ...X12,
  needsGroup: true,
  texts: new Set(['MSG01', 'MTX02', 'MTX03', 'N102', 'N201', 'N202', 'N301', 'N302', 'N401', 'NTE02', 'PID05']),
  answer: { tag: 'TA1', complaintOf },
  open,
  describe({ interchange, group, item }) {
    const value: Fields = {
      type: elementOf(item, 'ST01'),
      control: elementOf(item, 'ST02'),
      sender: elementOf(interchange, 'ISA06'),
      receiver: elementOf(interchange, 'ISA08'),
      version: elementOf(group, 'GS08'),
      test: /^[TI]/i.test(elementOf(interchange, 'ISA15')),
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
