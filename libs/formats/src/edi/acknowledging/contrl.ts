// The CONTRL message for an interchange, as in ISO 9735-4.
import type { Fields } from '#core';
import type { EdifactEnvelope } from '../edifact-writing';
import { elementOf } from '../segment';
import { FIRST_REFERENCE, rawFormat } from './raw-format';
import type { Flaw, GroupReceipt, InterchangeReceipt, Receipt } from './receipts';
import type { Acknowledge, AcknowledgementEnvelope } from './writer';

/** Data element 0083. Each holds for the lower levels too, unless those are rejected by name. */
const [REJECTED, ACKNOWLEDGED] = ['4', '7'];
/** Data element 0085. */
const CODES: Record<Flaw, string> = { unclosed: '13', segment: '18', reference: '28', count: '29' };
const OUTSIDE_ANY_MESSAGE = '33';
/** The message's own version and release, by the version of the syntax. */
const VERSIONS: Record<string, [string, string]> = { 1: ['2', '2'], 2: ['2', '2'], 3: ['D', '3'], 4: ['4', '1'] };
const MOST_COMPONENTS = 7;

function isContrl({ header }: Receipt): boolean {
  return header.UNH02 === 'CONTRL';
}

function holdsOnlyContrl(items: Receipt[]): boolean {
  return items.length > 0 && items.every(isContrl);
}

const componentNames = new Map<string, string[]>();

function componentsOf(element: string): string[] {
  let names = componentNames.get(element);
  if (names) return names;
  names = Array.from({ length: MOST_COMPONENTS }, (_, at) => (at === 0 ? element : `${element}_${at + 1}`));
  componentNames.set(element, names);
  return names;
}

/** Copies an element with all its components. */
function copy(header: Fields, from: string, segment: Fields, to: string): void {
  const names = componentsOf(to);
  const own = componentsOf(from);
  for (const name in header) {
    const at = own.indexOf(name);
    if (at >= 0) segment[names[at] as string] = elementOf(header, name);
  }
}

/** The code of the first flaw of an interchange or group. */
function codeOf({ flaws }: GroupReceipt): string | undefined {
  const flaw = flaws?.[0];
  return flaw === 'segment' ? OUTSIDE_ANY_MESSAGE : flaw && CODES[flaw];
}

/** The service segment that a flaw lies in. */
function placeOf(flaw: Flaw | undefined, trailer: string): string {
  return flaw && flaw !== 'segment' ? trailer : '';
}

function ucm({ header, flaws, isRejected }: Receipt): Fields {
  const segment: Fields = { tag: 'UCM', UCM01: elementOf(header, 'UNH01') };
  copy(header, 'UNH02', segment, 'UCM02');
  segment.UCM03 = isRejected ? REJECTED : ACKNOWLEDGED;
  const flaw = flaws?.includes('segment') ? 'segment' : flaws?.[0];
  return flaw ? Object.assign(segment, { UCM04: CODES[flaw], UCM05: placeOf(flaw, 'UNT') }) : segment;
}

function ucf(group: GroupReceipt): Fields {
  const segment: Fields = { tag: 'UCF', UCF01: elementOf(group.header, 'UNG05') };
  copy(group.header, 'UNG02', segment, 'UCF02');
  copy(group.header, 'UNG03', segment, 'UCF03');
  const error = { UCF05: codeOf(group) ?? '', UCF06: placeOf(group.flaws?.[0], 'UNE') };
  return Object.assign(segment, { UCF04: ACKNOWLEDGED }, error);
}

/** Nothing is reported below a rejected interchange, so its UCI has the code of whatever broke it. */
function uci(interchange: InterchangeReceipt, messages: Receipt[], isKept: boolean): Fields {
  const { header, flaws, groups } = interchange;
  const segment: Fields = { tag: 'UCI', UCI01: elementOf(header, 'UNB05') };
  copy(header, 'UNB02', segment, 'UCI02');
  copy(header, 'UNB03', segment, 'UCI03');
  const codeWithin = () =>
    messages.some((message) => message.flaws?.includes('unclosed')) ? CODES.unclosed : groups.map(codeOf).find(Boolean);
  segment.UCI04 = isKept ? ACKNOWLEDGED : REJECTED;
  segment.UCI05 = codeOf(interchange) ?? (isKept ? '' : (codeWithin() ?? ''));
  segment.UCI06 = placeOf(flaws?.[0], 'UNZ');
  return segment;
}

function envelopeOf({ header, opening }: InterchangeReceipt): EdifactEnvelope {
  const [identifier, stated] = [elementOf(header, 'UNB01'), elementOf(header, 'UNB01_2')];
  const syntaxVersion = Object.hasOwn(VERSIONS, stated) ? stated : '3';
  const [version, release] = VERSIONS[syntaxVersion] as [string, string];
  return {
    type: 'CONTRL',
    version,
    release,
    sender: elementOf(header, 'UNB03'),
    senderQualifier: elementOf(header, 'UNB03_2'),
    senderAddress: elementOf(header, 'UNB03_3'),
    receiver: elementOf(header, 'UNB02'),
    receiverQualifier: elementOf(header, 'UNB02_2'),
    receiverAddress: elementOf(header, 'UNB02_3'),
    syntax: `${identifier.length === 4 ? identifier : 'UNOA'}:${syntaxVersion}`,
    decimalMark: opening.decimalMark === ',' ? ',' : '.',
    application: '',
    agreement: '',
    test: Number(elementOf(header, 'UNB11')) > 0,
    group: undefined,
  };
}

export const acknowledgeWithContrl: Acknowledge = (interchange, isKept) => {
  const { items, groups, decodedHeader, opening } = interchange;
  const messages = items.concat(groups.flatMap((group) => group.items));
  const [sender, receiver] = [elementOf(decodedHeader, 'UNB03'), elementOf(decodedHeader, 'UNB02')];
  if (!receiver || holdsOnlyContrl(messages)) return [];

  const { delimiters } = opening;
  const format = rawFormat(delimiters);
  const raw = envelopeOf(interchange);
  const { type, version, release } = raw;
  const segments = [
    format({ tag: 'UNH', UNH01: FIRST_REFERENCE, UNH02: type, UNH02_2: version, UNH02_3: release, UNH02_4: 'UN' }),
    format(uci(interchange, messages, isKept)),
  ];
  for (const part of isKept ? [interchange, ...groups] : []) {
    if (holdsOnlyContrl(part.items)) continue;
    if (part !== interchange) segments.push(format(ucf(part)));
    for (const message of part.items) if (!isContrl(message)) segments.push(format(ucm(message)));
  }
  segments.push(format({ tag: 'UNT', UNT01: segments.length + 1, UNT02: FIRST_REFERENCE }));
  const envelope: AcknowledgementEnvelope<EdifactEnvelope> = { sender, receiver, delimiters, raw };
  return [{ type, partner: receiver, envelope: JSON.stringify(envelope), segments, terminator: delimiters.terminator }];
};
