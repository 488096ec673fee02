import { ItemError, type Fields } from '#core';
import { quoted } from '../faults';
import type { ByteText } from './byte-text';
import { textUnder } from './character-sets';
import { withHeader, withPresent, type Headers, type Opening, type ReadDialect, type Standard } from './dialect';
import { elementOf } from './segment';
import type { EdiReadSettings } from './settings';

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

/** The UNA that `raw` starts with, and its length with the line breaks of wrapping. */
function statedUna(raw: string, codec: ByteText): { una: string; length: number } | undefined {
  let [una, length] = ['', 0];
  for (; una.length < UNA_LENGTH && length < raw.length; length++) {
    // Its last character, the terminator, may itself be a line break.
    const isTerminator =
      una.length === UNA_LENGTH - 1 && codec.withoutBreaks(raw.slice(length)).trimStart().startsWith('UNB');
    if (isTerminator || !codec.breaks.includes(raw.charAt(length))) una += raw.charAt(length);
  }
  return una.startsWith('UNA') ? { una, length } : undefined;
}

function open(raw: string, codec: ByteText, encodingIsSet: boolean): Opening {
  const stated = statedUna(raw, codec);
  const length = stated?.length ?? 0;
  const unb = codec.withoutBreaks(raw.slice(length)).trimStart();
  if (!unb.startsWith('UNB')) {
    const found = quoted(unb.slice(0, 3));
    throw new ItemError(
      `an EDIFACT interchange starts with UNB, after any UNA, not with ${found}; check "format" and "encoding"`,
    );
  }
  const una = stated?.una ?? (unb[3] === '\x1d' ? CONTROL_UNA : USUAL_UNA);
  const [component = '', element = '', decimalMark, release = '', repetition = '', terminator = ''] = una.slice(
    3,
    UNA_LENGTH,
  );
  const repeats = hasRepeats(unb.charAt('UNB+UNOA:'.length));
  return {
    length,
    decimalMark,
    text: textUnder(unb.slice('UNB+'.length, 'UNB+UNOA'.length), codec, encodingIsSet),
    delimiters: {
      element,
      component,
      repetition: repeats ? repetition.trim() : '',
      release: release.trim(),
      terminator,
    },
  };
}

export function edifactReading({ encoding }: EdiReadSettings): ReadDialect {
  return {
    ...EDIFACT,
    needsGroup: false,
    texts: new Set(['CTA02', 'FTX04', 'IMD03', 'NAD03', 'NAD04', 'NAD05', 'NAD06']),
    open: (raw, codec) => open(raw, codec, encoding !== undefined),
    describe,
  };
}

function describe({ opening, interchange, group, item }: Headers): Fields {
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
}
