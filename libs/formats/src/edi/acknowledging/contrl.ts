// The CONTRL message for an interchange, as in ISO 9735-4.
import type { Fields } from '#core';
import type { EdifactEnvelope } from '../edifact-writing';
import { elementOf, unpadded, type Delimiters } from '../segment';
import { FIRST_REFERENCE } from '../writer';
import { joined, rawText } from './raw-format';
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

function componentsOf(element: string): string[] {
  return Array.from({ length: MOST_COMPONENTS }, (_, at) => (at === 0 ? element : `${element}_${at + 1}`));
}

const MESSAGE_TYPE = componentsOf('UNH02');
const GROUP_PARTIES = ['UNG02', 'UNG03'].map(componentsOf);
const PARTIES = ['UNB02', 'UNB03'].map(componentsOf);

/** The code of the first flaw of an interchange or group. */
function codeOf({ flaws }: GroupReceipt): string | undefined {
  const flaw = flaws?.[0];
  return flaw === 'segment' ? OUTSIDE_ANY_MESSAGE : flaw && CODES[flaw];
}

/** The service segment that a flaw lies in. */
function placeOf(flaw: Flaw | undefined, trailer: string): string {
  return flaw && flaw !== 'segment' ? trailer : '';
}

/** Writes the segments that report on each level. */
class Reports {
  private readonly text: ReturnType<typeof rawText>;

  constructor(private readonly delimiters: Delimiters) {
    this.text = rawText(delimiters);
  }

  ucm({ header, flaws, isRejected }: Receipt): string {
    const flaw = flaws?.includes('segment') ? 'segment' : flaws?.[0];
    const [reference, type] = [this.text(unpadded(header.UNH01)), this.composite(header, MESSAGE_TYPE)];
    const action = isRejected ? REJECTED : ACKNOWLEDGED;
    return this.segment(['UCM', reference, type, action, flaw ? CODES[flaw] : '', placeOf(flaw, 'UNT')]);
  }

  ucf(group: GroupReceipt): string {
    const { header, flaws } = group;
    const parts = ['UCF', this.text(unpadded(header.UNG05))];
    for (const party of GROUP_PARTIES) parts.push(this.composite(header, party));
    parts.push(ACKNOWLEDGED, codeOf(group) ?? '', placeOf(flaws?.[0], 'UNE'));
    return this.segment(parts);
  }

  /** Nothing is reported below a rejected interchange, so its UCI has the code of whatever broke it. */
  uci(interchange: InterchangeReceipt, messages: Receipt[], isKept: boolean): string {
    const { header, flaws, groups } = interchange;
    const codeWithin = () =>
      messages.some((message) => message.flaws?.includes('unclosed'))
        ? CODES.unclosed
        : groups.map(codeOf).find(Boolean);
    const code = codeOf(interchange) ?? (isKept ? '' : (codeWithin() ?? ''));
    const named = [this.text(unpadded(header.UNB05)), ...PARTIES.map((party) => this.composite(header, party))];
    return this.segment(['UCI', ...named, isKept ? ACKNOWLEDGED : REJECTED, code, placeOf(flaws?.[0], 'UNZ')]);
  }

  segment(parts: string[]): string {
    return joined(this.delimiters.element, parts);
  }

  private composite(header: Fields, names: string[]): string {
    return joined(
      this.delimiters.component,
      names.map((name) => (name in header ? this.text(elementOf(header, name)) : '')),
    );
  }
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
  const reports = new Reports(delimiters);
  const raw = envelopeOf(interchange);
  const { type, version, release } = raw;
  const segments = [
    reports.segment(['UNH', FIRST_REFERENCE, joined(delimiters.component, [type, version, release, 'UN'])]),
    reports.uci(interchange, messages, isKept),
  ];
  for (const part of isKept ? [interchange, ...groups] : []) {
    if (holdsOnlyContrl(part.items)) continue;
    if (part !== interchange) segments.push(reports.ucf(part));
    for (const message of part.items) if (!isContrl(message)) segments.push(reports.ucm(message));
  }
  segments.push(reports.segment(['UNT', String(segments.length + 1), FIRST_REFERENCE]));
  const envelope: AcknowledgementEnvelope<EdifactEnvelope> = { sender, receiver, delimiters, raw };
  return [{ type, partner: receiver, envelope: JSON.stringify(envelope), segments, terminator: delimiters.terminator }];
};
