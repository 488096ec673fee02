import { ItemError, type Fields } from '#core';
import { quoted } from '../faults';
import type { ByteText } from './byte-text';
import { textUnder } from './character-sets';
import { withHeader, withPresent, type Headers, type Opening, type ReadDialect, type Standard } from './dialect';
import { elementOf, type Delimiters } from './segment';
import type { EdiReadSettings } from './settings';

export const EDIFACT: Standard = {
  noun: 'message',
  interchange: { header: 'UNB', trailer: 'UNZ', control: 'UNB05', count: 'UNZ01', reference: 'UNZ02' },
  group: { header: 'UNG', trailer: 'UNE', control: 'UNG05', count: 'UNE01', reference: 'UNE02' },
  item: { header: 'UNH', trailer: 'UNT', control: 'UNH01', count: 'UNT01', reference: 'UNT02' },
  binary: new Map(),
};

type EdifactReadSettings = EdiReadSettings & { terminator?: string };

const HOW_IT_STARTS = 'an EDIFACT interchange starts with UNB, after any UNA';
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

/** A sign or line end, and then a segment that can follow UNB. Signs that occur in names and references do not count. */
const AFTER_UNB = /([^A-Za-z\d\s.,/()_-]?)(\s*)UN[GHZ]/g;
const LEAST_UNB_ELEMENTS = 5;

/** What ends the UNB at the start of `raw`, if that is not the terminator. */
function otherTerminator(raw: string, delimiters: Delimiters, breaks: string): string | undefined {
  const { element, component, release, terminator } = delimiters;
  if (breaks.includes(terminator)) return undefined;
  const [unb = ''] = (release ? raw.replaceAll(release + terminator, '') : raw).split(terminator, 1);
  for (const { 0: found, 1: sign = '', 2: space = '', index } of unb.matchAll(AFTER_UNB)) {
    if (unb[index + found.length] !== element || unb.slice(0, index).split(element).length <= LEAST_UNB_ELEMENTS)
      continue;
    const mark =
      sign && sign !== element && sign !== component ? sign : [...space].findLast((one) => breaks.includes(one));
    if (mark) return mark;
  }
  return undefined;
}

function open(raw: string, codec: ByteText, settings: EdifactReadSettings): Opening {
  const stated = statedUna(raw, codec);
  const length = stated?.length ?? 0;
  const unb = codec.withoutBreaks(raw.slice(length)).trimStart();
  if (!unb.startsWith('UNB')) {
    throw new ItemError(
      `${HOW_IT_STARTS}, not with ${quoted(unb.slice(0, 3))}; a UNA has six characters after its tag`,
    );
  }
  const una = stated?.una ?? (unb[3] === '\x1d' ? CONTROL_UNA : USUAL_UNA);
  const [component = '', element = '', decimalMark, release = '', repetition = '', terminator = ''] = una.slice(
    3,
    UNA_LENGTH,
  );
  if (unb.length > 3 && unb[3] !== element) {
    const source = stated ? 'that UNA names' : 'of an interchange without UNA';
    throw new ItemError(
      `UNB is followed by ${quoted(unb.charAt(3))}, not by ${quoted(element)}, the separator ${source}`,
    );
  }
  const repeats = hasRepeats(unb.charAt('UNB+UNOA:'.length));
  const delimiters = {
    element,
    component,
    repetition: repeats ? repetition.replace(' ', '') : '',
    release: release.replace(' ', ''),
    terminator,
  };
  const other = otherTerminator(raw.slice(length), delimiters, codec.breaks);
  if (other !== undefined) {
    const isNewline = codec.breaks.includes(other);
    if (settings.terminator !== (isNewline ? 'newline' : other)) {
      const [found, value] = isNewline ? ['a line break', 'newline'] : [quoted(other), quoted(other)];
      throw new ItemError(`UNB ends with ${found}, not with ${quoted(terminator)}; set "terminator" to ${value}`);
    }
    delimiters.terminator = other;
  }
  const text = textUnder(unb.slice('UNB+'.length, 'UNB+UNOA'.length), codec, settings.encoding !== undefined);
  return { length, decimalMark, text, delimiters };
}

export function edifactReading(settings: EdifactReadSettings): ReadDialect {
  return {
    ...EDIFACT,
    needsGroup: false,
    texts: new Set(['CTA02', 'FTX04', 'IMD03', 'NAD03', 'NAD04', 'NAD05', 'NAD06']),
    // The security headers and trailers of ISO 9735-5.
    controls: new Set(['USH', 'USA', 'USC', 'USR', 'UST']),
    // Within a banner, UNA counts only before UNB, and UNB only with a syntax such as UNOA:2.
    opening: /^UN[AB][^\w\s:.,=/-]|UNA[^A-Z\d ]{3}[^A-Z\d]{0,3}\s*UNB|UNB[^A-Z\d ][A-Z]{4}[^A-Z\d ]\d/,
    howItStarts: HOW_IT_STARTS,
    open: (raw, codec) => open(raw, codec, settings),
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
