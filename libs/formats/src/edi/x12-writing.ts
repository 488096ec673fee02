import { z } from 'zod';
import { ItemError, type Fields } from '#core';
import { quoted } from '../faults';
import type { Origin } from './envelopes';
import { startAtSetting } from './series';
import { acknowledgeWithinSetting, delimiterSettings, ediWriteSettings, envelopeText } from './settings';
import { given, isTest, missing, type WriteDialect } from './writer';
import { hasRepeats, X12 } from './x12-reading';

const ID_LENGTH = 15;
const MAX_CONTROL = 999_999_999;

/** The functional group of the common transaction sets, for an item that does not name its own. */
const GROUPS: Record<string, string> = {
  ...{ 204: 'SM', 210: 'IM', 214: 'QM', 270: 'HS', 271: 'HB', 276: 'HR', 277: 'HN', 278: 'HI', 753: 'RF', 754: 'RG' },
  ...{ 810: 'IN', 812: 'CD', 820: 'RA', 824: 'AG', 830: 'PS', 832: 'SC', 834: 'BE', 835: 'HP', 837: 'HC', 846: 'IB' },
  ...{ 850: 'PO', 852: 'PD', 855: 'PR', 856: 'SH', 860: 'PC', 861: 'RC', 862: 'SS', 864: 'TX', 865: 'CA', 867: 'PT' },
  ...{ 869: 'RS', 870: 'RS', 875: 'OG', 880: 'GP', 940: 'OW', 943: 'AR', 944: 'RE', 945: 'SW', 947: 'AW', 990: 'GF' },
  ...{ 997: 'FA', 999: 'FA' },
};

export const x12WriteShape = {
  ...ediWriteSettings,
  envelope: z
    .strictObject({
      sender: envelopeText(ID_LENGTH, 'ISA06.'),
      senderQualifier: envelopeText(2, 'ISA05. ZZ if the item has none.'),
      receiver: envelopeText(ID_LENGTH, 'ISA08.'),
      receiverQualifier: envelopeText(2, 'ISA07. ZZ if the item has none.'),
      groupSender: envelopeText(ID_LENGTH, 'GS02. Follows `sender` if that is set.'),
      groupReceiver: envelopeText(ID_LENGTH, 'GS03. Follows `receiver` if that is set.'),
      test: z.boolean().optional().describe('Marks the interchange as a test, or as production, in ISA15.'),
      acknowledge: z.boolean().optional().describe('Asks for a TA1 in ISA14.'),
      acknowledgeWithin: acknowledgeWithinSetting('997 or 999'),
      startAt: startAtSetting(MAX_CONTROL),
    })
    .default({})
    .describe("What the envelope says in place of the items' own values."),
  delimiters: z
    .strictObject({
      ...delimiterSettings({ element: '*', component: '>', repetition: '^', terminator: '~' }),
    })
    .prefault({})
    .describe('The delimiters of the output. Data cannot hold them.'),
};

type Settings = z.output<z.ZodObject<typeof x12WriteShape>>;
export type X12Envelope = ReturnType<typeof envelopeOf>;

function envelopeOf(set: Settings['envelope'], item: Fields, origin: Origin) {
  const type = given(item, 'type', 3) || missing('type', false);
  if (!/^[A-Z\d]{3}$/.test(type) || type === 'TA1')
    throw new ItemError(`the "type" ${quoted(type)} is not a transaction set, such as 850`);
  const version = given(item, 'version', 12) || missing('version', false);
  const sender = set.sender ?? (given(item, 'sender', ID_LENGTH) || missing('sender'));
  const receiver = set.receiver ?? (given(item, 'receiver', ID_LENGTH) || missing('receiver'));
  return {
    type,
    version,
    sender,
    receiver,
    senderQualifier: set.senderQualifier ?? (given(item, 'senderQualifier', 2) || 'ZZ'),
    receiverQualifier: set.receiverQualifier ?? (given(item, 'receiverQualifier', 2) || 'ZZ'),
    groupSender: set.groupSender ?? set.sender ?? (given(item, 'groupSender', ID_LENGTH) || sender),
    groupReceiver: set.groupReceiver ?? set.receiver ?? (given(item, 'groupReceiver', ID_LENGTH) || receiver),
    group: given(item, 'group', 2) || (GROUPS[type] ?? missing('group', false)),
    agency: given(item, 'agency', 2) || 'X',
    interchangeVersion: given(item, 'interchangeVersion', 5) || version.slice(0, 5),
    test: set.test ?? isTest(item, origin),
  };
}

export function x12Writing(settings: Settings): WriteDialect<X12Envelope> {
  const delimiters = { ...settings.delimiters, release: '' };
  return {
    ...X12,
    delimiters,
    maxControl: MAX_CONTROL,
    referenceOffset: 'ST*850*'.length,
    envelopeOf: (item, origin) => envelopeOf(settings.envelope, item, origin),
    syntaxOf: ({ interchangeVersion }) => ({ repeats: hasRepeats(interchangeVersion) }),
    headerOf: (_item, { type }) => ({ ST01: type }),
    interchangeOf({ type, group, sender, receiver, groupSender, groupReceiver, test }) {
      const isSame = groupSender === sender && groupReceiver === receiver;
      const groupParties = isSame ? undefined : { sender: groupSender, receiver: groupReceiver };
      return { standard: 'x12', type, group, sender, receiver, groupParties, test };
    },
    frame(envelope, { count, control, date, time, format }) {
      const { sender, receiver, senderQualifier, receiverQualifier, interchangeVersion, version } = envelope;
      if (!/^\d{5}$/.test(interchangeVersion)) {
        throw new ItemError(`${quoted(interchangeVersion)} is not an X12 version; write one such as "004010"`);
      }
      // A receiver finds the delimiters by their offset, so every character of an ISA must take one byte.
      const foreign = [sender, receiver, senderQualifier, receiverQualifier].find((text) => /[^ -~]/.test(text));
      if (foreign) throw new ItemError(`${quoted(foreign)} cannot stand in an ISA, which takes only ASCII`);
      const padded = String(control).padStart(9, '0');
      const start = format({
        tag: 'ISA',
        ISA01: '00',
        ISA02: ' '.repeat(10),
        ISA03: '00',
        ISA04: ' '.repeat(10),
        ISA05: senderQualifier.padEnd(2),
        ISA06: sender.padEnd(ID_LENGTH),
        ISA07: receiverQualifier.padEnd(2),
        ISA08: receiver.padEnd(ID_LENGTH),
        ISA09: date.slice(2),
        ISA10: time,
      });
      const isa = [
        start,
        hasRepeats(interchangeVersion) ? delimiters.repetition : 'U',
        interchangeVersion,
        padded,
        settings.envelope.acknowledge ? '1' : '0',
        envelope.test ? 'T' : 'P',
        delimiters.component,
      ];
      const iea = (groups: number) => format({ tag: 'IEA', IEA01: groups, IEA02: padded });
      if (envelope.type === 'TA1') return [[isa.join(delimiters.element)], [iea(0)]];
      const gs = format({
        tag: 'GS',
        GS01: envelope.group,
        GS02: envelope.groupSender,
        GS03: envelope.groupReceiver,
        GS04: version < '004' ? date.slice(2) : date,
        GS05: time,
        GS06: control,
        GS07: envelope.agency,
        GS08: version,
      });
      return [
        [isa.join(delimiters.element), gs],
        [format({ tag: 'GE', GE01: count, GE02: control }), iea(1)],
      ];
    },
  };
}
