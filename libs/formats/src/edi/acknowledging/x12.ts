// The 997 or 999 for each functional group of an interchange, and its TA1.
import type { Value } from '#core';
import type { Acknowledgement } from '../../format';
import { isAcknowledgement } from '../answer';
import { elementOf, unpadded, type Delimiters } from '../segment';
import { isTestIsa } from '../ta1';
import { FIRST_REFERENCE } from '../writer';
import { hasRepeats } from '../x12-reading';
import type { X12Envelope } from '../x12-writing';
import { joined, rawText } from './raw-format';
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

function acknowledges({ header }: Receipt): boolean {
  return isAcknowledgement(header.ST01);
}

function holdsOnlyAcknowledgements({ header, items }: GroupReceipt): boolean {
  return items.length > 0 ? items.every(acknowledges) : header.GS01 === 'FA';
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

/** The envelope of the 997s or 999s for the groups that have these elements in GS. */
interface GroupEnvelope {
  header: Receipt['header'];
  version: string;
  key: string;
}

/** Makes the acknowledgements of one interchange. */
class X12Acknowledger {
  private readonly delimiters: Delimiters;
  private readonly text: ReturnType<typeof rawText>;
  /** That of a TA1. */
  private readonly envelope: X12Envelope;
  private latest?: GroupEnvelope;

  constructor(
    private readonly interchange: InterchangeReceipt,
    private readonly isKept: boolean,
  ) {
    const stated = elementOf(interchange.header, 'ISA12');
    const interchangeVersion = /^\d{5}$/.test(stated) ? stated : '00401';
    this.delimiters = delimitersOf(interchange, interchangeVersion);
    this.text = rawText(this.delimiters);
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
      test: isTestIsa(interchange.header),
    };
  }

  ta1(): Acknowledgement {
    const { interchange, isKept } = this;
    const [flaw] = interchange.flaws ?? NO_FLAWS;
    const isBroken = ({ flaws, items }: GroupReceipt) => flaws ?? items.some((set) => set.flaws?.includes('unclosed'));
    const code = flaw ? NOTE_CODES[flaw] : !isKept && interchange.groups.some(isBroken) ? INVALID_CONTENT : NO_ERROR;
    const named = [
      inIsa(interchange, 'ISA13', 9).padStart(9, '0'),
      inIsa(interchange, 'ISA09', 6),
      inIsa(interchange, 'ISA10', 4),
    ];
    const ta1 = this.segment(['TA1', ...named.map(this.text), !isKept ? 'R' : flaw ? 'E' : 'A', code]);
    return this.acknowledge('TA1', this.keyOf(this.envelope), [ta1]);
  }

  ofGroup(group: GroupReceipt, type: string): Acknowledgement {
    const { header } = group;
    const { version, key } = this.envelopeFor(group, type);
    const is999 = type === '999';
    const namesVersions = version >= VERSION_5010;
    const theirs = namesVersions ? this.echo(header.GS08) : '';
    const segments = [
      this.segment(['ST', type, FIRST_REFERENCE, is999 ? this.text(version) : '']),
      this.segment(['AK1', this.echo(header.GS01), this.echo(header.GS06) || '0', theirs]),
    ];
    for (const set of group.items) this.addSet(segments, set, is999 ? 'IK5' : 'AK5', namesVersions);
    segments.push(this.ak9(group));
    segments.push(this.segment(['SE', String(segments.length + 1), FIRST_REFERENCE]));
    return this.acknowledge(type, key, segments);
  }

  /** In a group that is rejected as a whole, only the sets with a flaw of their own are named. */
  private addSet(segments: string[], { header, flaws, isRejected }: Receipt, tag: string, namesVersion: boolean): void {
    const type = this.echo(header.ST01);
    const control = this.echo(header.ST02);
    if (!type || !control || !(this.isKept || flaws)) return;
    const verdict = isRejected || !this.isKept ? 'R' : 'E';
    segments.push(
      this.segment(['AK2', type, control, namesVersion ? this.echo(header.ST03) : '']),
      this.segment(flaws ? [tag, verdict, ...flaws.map((flaw) => SET_CODES[flaw])] : [tag, 'A']),
    );
  }

  private ak9({ items, flaws = NO_FLAWS, stated = '' }: GroupReceipt): string {
    const accepted = this.isKept ? items.reduce((count, { isRejected }) => (isRejected ? count : count + 1), 0) : 0;
    const isWhole = this.isKept && accepted === items.length;
    const hasFlaws = flaws.length > 0 || items.some((set) => set.flaws);
    const verdict = isWhole ? (hasFlaws ? 'E' : 'A') : accepted > 0 ? 'P' : 'R';
    const included = /^0*\d{1,6}$/.test(stated) ? Number(stated) : items.length;
    const parts = ['AK9', verdict, String(included), String(items.length), String(accepted)];
    for (const flaw of flaws) if (GROUP_CODES[flaw]) parts.push(GROUP_CODES[flaw]);
    return this.segment(parts);
  }

  private segment(parts: string[]): string {
    return joined(this.delimiters.element, parts);
  }

  /** An element of the partner's, as it goes back. */
  private echo(value: Value | undefined): string {
    return this.text(unpadded(value));
  }

  /** Neighbouring groups mostly share an envelope, and comparing it costs far less than serialising it. */
  private envelopeFor({ header }: GroupReceipt, type: string): GroupEnvelope {
    const { latest, envelope } = this;
    const isAlike = latest && latest.header.GS02 === header.GS02 && latest.header.GS03 === header.GS03;
    if (isAlike && latest.header.GS08 === header.GS08) return latest;
    const release = elementOf(header, 'GS08').replace(GUIDE, '') || `${envelope.interchangeVersion}0`;
    const version = type === '999' && release.slice(0, 6) <= VERSION_5010 ? GUIDE_OF_999 : release;
    const groupSender = elementOf(header, 'GS03') || envelope.sender;
    const groupReceiver = elementOf(header, 'GS02') || envelope.receiver;
    return (this.latest = {
      header,
      version,
      key: this.keyOf({ ...envelope, type, version, groupSender, groupReceiver }),
    });
  }

  private keyOf(raw: X12Envelope): string {
    const { sender, receiver } = raw;
    return JSON.stringify({
      sender,
      receiver,
      delimiters: this.delimiters,
      raw,
    } satisfies AcknowledgementEnvelope<X12Envelope>);
  }

  private acknowledge(type: string, envelope: string, segments: string[]): Acknowledgement {
    return { type, partner: this.envelope.receiver, envelope, segments, terminator: this.delimiters.terminator };
  }
}

export function x12Acknowledging(type: string): Acknowledge {
  return function* (interchange, isKept) {
    const { header, groups, items, hasAnswer } = interchange;
    const hasNoGroup = groups.length === 0;
    if (!elementOf(header, 'ISA06') || (hasNoGroup && hasAnswer)) return;
    const acknowledger = new X12Acknowledger(interchange, isKept);
    // Without a group to name, only a TA1 can reject it.
    const needsTa1 = !isKept && hasNoGroup && !items.some(acknowledges);
    if (elementOf(header, 'ISA14') === '1' || needsTa1) yield acknowledger.ta1();
    for (const group of groups) if (!holdsOnlyAcknowledgements(group)) yield acknowledger.ofGroup(group, type);
  };
}
