import { ItemError, type Fields } from '#core';
import { quoted } from '../faults';
import type { ByteText } from './byte-text';
import { withHeader, withPresent, type Opening, type ReadDialect, type Standard } from './dialect';
import { elementOf } from './segment';

export const EDIFACT: Standard = {
  noun: 'message',
  interchange: { header: 'UNB', trailer: 'UNZ', control: 'UNB05' },
  group: { header: 'UNG', trailer: 'UNE', control: 'UNG05' },
  item: { header: 'UNH', trailer: 'UNT', control: 'UNH01' },
  binary: new Map(),
};

const UNA_LENGTH = 9;
const USUAL_UNA = "UNA:+.?*'";
/** What level B implies where there is no UNA, if the separator after UNB is one of these. */
const CONTROL_UNA = 'UNA\x1f\x1d.  \x1c';

/** Before version 4 of the syntax, the place of the repetition separator is only reserved. */
export function hasRepeats(syntaxVersion: string): boolean {
  return syntaxVersion >= '4';
}

function open(raw: string, codec: ByteText): Opening {
  const stated = raw.startsWith('UNA');
  const length = stated ? UNA_LENGTH : 0;
  const unb = codec.withoutBreaks(raw.slice(length)).trimStart();
  if (!unb.startsWith('UNB')) {
    const found = quoted(unb.slice(0, 3));
    throw new ItemError(
      `an EDIFACT interchange starts with UNB, after any UNA, not with ${found}; check "format" and "encoding"`,
    );
  }
  const una = stated ? raw : unb[3] === '\x1d' ? CONTROL_UNA : USUAL_UNA;
  const [component = '', element = '', decimalMark, release = '', repetition = '', terminator = ''] = una.slice(
    3,
    UNA_LENGTH,
  );
  const repeats = hasRepeats(unb.charAt('UNB+UNOA:'.length));
  return {
    length,
    decimalMark,
    delimiters: {
      element,
      component,
      repetition: repeats ? repetition.trim() : '',
      release: release.trim(),
      terminator,
    },
  };
}

export const edifactReading: ReadDialect = {
  ...EDIFACT,
  needsGroup: false,
  ignored: [],
  open,
  describe({ opening, interchange, group, item }) {
    const value: Fields = {
      type: elementOf(item, 'UNH02'),
      control: elementOf(item, 'UNH01'),
      sender: elementOf(interchange, 'UNB02'),
      receiver: elementOf(interchange, 'UNB03'),
      version: `${elementOf(item, 'UNH02_2')}:${elementOf(item, 'UNH02_3')}`,
      test: Number(elementOf(interchange, 'UNB11')) > 0,
      syntax: `${elementOf(interchange, 'UNB01')}:${elementOf(interchange, 'UNB01_2')}`,
    };
    withPresent(value, {
      senderQualifier: elementOf(interchange, 'UNB02_2'),
      senderAddress: elementOf(interchange, 'UNB02_3'),
      receiverQualifier: elementOf(interchange, 'UNB03_2'),
      receiverAddress: elementOf(interchange, 'UNB03_3'),
      interchangeControl: elementOf(interchange, 'UNB05'),
      application: elementOf(interchange, 'UNB07'),
      agreement: elementOf(interchange, 'UNB10'),
      decimalMark: opening.decimalMark === ',' ? ',' : '',
      agency: elementOf(item, 'UNH02_4'),
      association: elementOf(item, 'UNH02_5'),
    });
    if (group) {
      withPresent(value, {
        groupSender: elementOf(group, 'UNG02'),
        groupSenderQualifier: elementOf(group, 'UNG02_2'),
        groupReceiver: elementOf(group, 'UNG03'),
        groupReceiverQualifier: elementOf(group, 'UNG03_2'),
        groupControl: elementOf(group, 'UNG05'),
      });
    }
    return withHeader(value, item, ['UNH01', 'UNH02', 'UNH02_2', 'UNH02_3', 'UNH02_4', 'UNH02_5']);
  },
};
