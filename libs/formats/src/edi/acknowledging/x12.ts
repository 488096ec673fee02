// The 997 or 999 for each functional group of an interchange, and its TA1.
import type { Acknowledgement } from '../../format';
import { elementOf, type Delimiters } from '../segment';
import { hasRepeats } from '../x12-reading';
import type { X12Envelope } from '../x12-writing';
import { FIRST_REFERENCE, rawFormat } from './raw-format';
import type { Flaw, GroupReceipt, InterchangeReceipt, Receipt } from './receipts';
import type { Acknowledge, AcknowledgementEnvelope } from './writer';

/** Data elements 718 and 618, for AK502 and IK502. */
const SET_CODES: Record<Flaw, string> = { unclosed: '2', reference: '3', count: '4', segment: '5' };
/** Data element 716, for AK905. */
const GROUP_CODES: Partial<Record<Flaw, string>> = { unclosed: '3', reference: '4', count: '5' };
/** Data element I18, for TA105. */
const NOTE_CODES: Record<Flaw, string> = { reference: '001', count: '021', segment: '022', unclosed: '023' };
const [NO_ERROR, INVALID_CONTENT] = ['000', '024'];

/** The first version with a 999, and with AK103 and AK203. */
const VERSION_5010 = '005010';
const GUIDE_OF_999 = '005010X231A1';
/** The end of a version such as `005010X222A1`, which names the guide of the acknowledged set. */
const GUIDE = /(?<=^\d{6})X\d.*/;
const NO_FLAWS: Flaw[] = [];

function isAcknowledgement({ header }: Receipt): boolean {
  return header.ST01 === '997' || header.ST01 === '999';
}

function holdsOnlyAcknowledgements({ header, items }: GroupReceipt): boolean {
  return items.length > 0 ? items.every(isAcknowledgement) : header.GS01 === 'FA';
}

/** An ISA has fixed widths, and takes only ASCII. */
function inIsa({ decodedHeader }: InterchangeReceipt, name: string, width: number): string {
  return elementOf(decodedHeader, name)
    .slice(0, width)
    .replace(/[^ -~]/g, '_');
}

function delimitersOf({ opening }: InterchangeReceipt, interchangeVersion: string): Delimiters {
  const { element, component, repetition, terminator } = opening.delimiters;
  const unused = () => [...'^|{}'].find((mark) => ![element, component, terminator].includes(mark)) as string;
  const repeats = repetition || (hasRepeats(interchangeVersion) ? unused() : '');
  return { element, component, repetition: repeats, release: '', terminator };
}

/** Makes the acknowledgements of one interchange. */
class X12Acknowledger {
  private readonly delimiters: Delimiters;
  private readonly format: ReturnType<typeof rawFormat>;
  /** That of a TA1. */
  private readonly envelope: X12Envelope;
  private latest?: { raw: X12Envelope; key: string };

  constructor(
    private readonly interchange: InterchangeReceipt,
    private readonly isKept: boolean,
  ) {
    const stated = elementOf(interchange.header, 'ISA12');
    const interchangeVersion = /^\d{5}$/.test(stated) ? stated : '00401';
    this.delimiters = delimitersOf(interchange, interchangeVersion);
    this.format = rawFormat(this.delimiters);
    this.envelope = {
      type: 'TA1',
      version: '',
      sender: inIsa(interchange, 'ISA08', 15),
      receiver: inIsa(interchange, 'ISA06', 15),
      senderQualifier: inIsa(interchange, 'ISA07', 2),
      receiverQualifier: inIsa(interchange, 'ISA05', 2),
      groupSender: '',
      groupReceiver: '',
      group: 'FA',
      agency: 'X',
      interchangeVersion,
      test: /^[TI]/i.test(elementOf(interchange.header, 'ISA15')),
    };
  }

  ta1(): Acknowledgement {
    const { interchange, isKept } = this;
    const [flaw] = interchange.flaws ?? NO_FLAWS;
    const isBroken = ({ flaws, items }: GroupReceipt) => flaws ?? items.some((set) => set.flaws?.includes('unclosed'));
    const code = flaw ? NOTE_CODES[flaw] : !isKept && interchange.groups.some(isBroken) ? INVALID_CONTENT : NO_ERROR;
    const ta1 = this.format({
      tag: 'TA1',
      TA101: inIsa(interchange, 'ISA13', 9).padStart(9, '0'),
      TA102: inIsa(interchange, 'ISA09', 6),
      TA103: inIsa(interchange, 'ISA10', 4),
      TA104: !isKept ? 'R' : flaw ? 'E' : 'A',
      TA105: code,
    });
    return this.acknowledge('TA1', this.envelopeFor('TA1', '', '', ''), [ta1]);
  }

  ofGroup(group: GroupReceipt, type: string): Acknowledgement {
    const { format, envelope } = this;
    const { header } = group;
    const theirs = elementOf(header, 'GS08');
    const release = theirs.replace(GUIDE, '') || `${envelope.interchangeVersion}0`;
    const is999 = type === '999';
    const version = is999 && release.slice(0, 6) <= VERSION_5010 ? GUIDE_OF_999 : release;
    const namesVersions = version >= VERSION_5010;
    const segments = [
      is999
        ? format({ tag: 'ST', ST01: type, ST02: FIRST_REFERENCE, ST03: version })
        : this.joined('ST', [type, FIRST_REFERENCE]),
      format({
        tag: 'AK1',
        AK101: elementOf(header, 'GS01'),
        AK102: elementOf(header, 'GS06') || '0',
        AK103: namesVersions ? theirs : '',
      }),
    ];
    for (const set of group.items) this.addSet(segments, set, is999 ? 'IK5' : 'AK5', namesVersions);
    segments.push(this.ak9(group));
    segments.push(this.joined('SE', [String(segments.length + 1), FIRST_REFERENCE]));
    const groupSender = elementOf(header, 'GS03') || envelope.sender;
    const groupReceiver = elementOf(header, 'GS02') || envelope.receiver;
    return this.acknowledge(type, this.envelopeFor(type, version, groupSender, groupReceiver), segments);
  }

  /** In a group that is rejected as a whole, only the sets with a flaw of their own are named. */
  private addSet(segments: string[], { header, flaws, isRejected }: Receipt, tag: string, namesVersion: boolean): void {
    const [type, control] = [elementOf(header, 'ST01'), elementOf(header, 'ST02')];
    if (!type || !control || !(this.isKept || flaws)) return;
    const verdict = isRejected || !this.isKept ? 'R' : 'E';
    segments.push(
      this.format({ tag: 'AK2', AK201: type, AK202: control, AK203: namesVersion ? elementOf(header, 'ST03') : '' }),
      this.joined(tag, flaws ? [verdict, ...flaws.map((flaw) => SET_CODES[flaw])] : ['A']),
    );
  }

  private ak9({ items, flaws = NO_FLAWS, stated = '' }: GroupReceipt): string {
    const accepted = this.isKept ? items.filter(({ isRejected }) => !isRejected).length : 0;
    const isWhole = this.isKept && accepted === items.length;
    const hasFlaws = flaws.length > 0 || items.some((set) => set.flaws);
    const verdict = isWhole ? (hasFlaws ? 'E' : 'A') : accepted > 0 ? 'P' : 'R';
    const included = /^0*\d{1,6}$/.test(stated) ? Number(stated) : items.length;
    const codes = flaws.flatMap((flaw) => GROUP_CODES[flaw] ?? []);
    return this.joined('AK9', [verdict, included, items.length, accepted, ...codes]);
  }

  /** For a segment of codes and counts. */
  private joined(tag: string, elements: (string | number)[]): string {
    let text = tag;
    for (const element of elements) text += this.delimiters.element + element;
    return text;
  }

  /** Neighbouring groups mostly share an envelope, and comparing it costs far less than serialising it. */
  private envelopeFor(type: string, version: string, groupSender: string, groupReceiver: string): string {
    const { latest, delimiters, envelope } = this;
    const isSame = latest?.raw.type === type && latest.raw.version === version;
    if (isSame && latest.raw.groupSender === groupSender && latest.raw.groupReceiver === groupReceiver)
      return latest.key;
    const raw = { ...envelope, type, version, groupSender, groupReceiver };
    const whole: AcknowledgementEnvelope<X12Envelope> = { sender: raw.sender, receiver: raw.receiver, delimiters, raw };
    this.latest = { raw, key: JSON.stringify(whole) };
    return this.latest.key;
  }

  private acknowledge(type: string, envelope: string, segments: string[]): Acknowledgement {
    return { type, partner: this.envelope.receiver, envelope, segments, terminator: this.delimiters.terminator };
  }
}

export function x12Acknowledging(type: string): Acknowledge {
  return (interchange, isKept) => {
    const { header, groups, items, hasAnswer } = interchange;
    if (!elementOf(header, 'ISA06')) return [];
    const acknowledger = new X12Acknowledger(interchange, isKept);
    const ofGroups = groups.flatMap((group) =>
      holdsOnlyAcknowledgements(group) ? [] : acknowledger.ofGroup(group, type),
    );
    const hasNoGroup = groups.length === 0;
    if (hasNoGroup && hasAnswer) return [];
    // Without a group to name, only a TA1 can reject it.
    const needsTa1 = !isKept && hasNoGroup && !items.some(isAcknowledgement);
    return elementOf(header, 'ISA14') === '1' || needsTa1 ? [acknowledger.ta1(), ...ofGroups] : ofGroups;
  };
}
