import { z } from 'zod';
import { ItemError, type Fields } from '#core';
import { encodeItem, quoted } from '../faults';
import { encodingNamed } from '../text/encoding';
import { declares, encodingOfSyntax, syntaxDeclaring } from './character-sets';
import { EDIFACT, hasRepeats } from './edifact-reading';
import type { Origin } from './envelopes';
import { startAtSetting } from './series';
import {
  acknowledgeWithinSetting,
  delimiterSetting,
  delimiterSettings,
  ediWriteSettings,
  envelopeText,
  optionalEncoding,
} from './settings';
import { given, isTest, missing, type WriteDialect } from './writer';

const ID_LENGTH = 35;
const MAX_CONTROL = 10 ** 14 - 1;
const SYNTAX = /^[A-Z]{4}:[1-4]$/;

export const edifactWriteShape = {
  ...ediWriteSettings,
  encoding: optionalEncoding.describe('The character encoding. Unset, it is the one that the syntax in UNB names.'),
  envelope: z
    .strictObject({
      sender: envelopeText(ID_LENGTH, 'The sender in UNB.'),
      senderQualifier: envelopeText(4, "The sender's code qualifier."),
      receiver: envelopeText(ID_LENGTH, 'The recipient in UNB.'),
      receiverQualifier: envelopeText(4, "The recipient's code qualifier."),
      syntax: z
        .string()
        .regex(SYNTAX, 'must be such as UNOC:3')
        .optional()
        .describe('The character set and syntax version.'),
      application: envelopeText(14, 'The application reference in UNB.'),
      test: z.boolean().optional().describe('Marks the interchange as a test, or as production.'),
      acknowledge: z.boolean().optional().describe('Asks for a CONTRL message. Unset: true with `acknowledgeWithin`.'),
      acknowledgeWithin: acknowledgeWithinSetting('CONTRL'),
      startAt: startAtSetting(MAX_CONTROL),
    })
    .default({})
    .describe("What the envelope says in place of the items' own values."),
  delimiters: z
    .strictObject({
      ...delimiterSettings({ element: '+', component: ':', repetition: '*', terminator: "'" }),
      release: delimiterSetting('?', 'Stands before a delimiter that is data.'),
    })
    .prefault({})
    .describe('The delimiters of the output, which its UNA states.'),
};

type Settings = z.output<z.ZodObject<typeof edifactWriteShape>>;
export type EdifactEnvelope = ReturnType<typeof envelopeOf>;

/** The texts in a value that have characters beyond ASCII, end to end. */
function beyondAscii(value: unknown): string {
  if (typeof value === 'string') {
    // Values are short, and a loop is then quicker than a pattern.
    for (let at = 0; at < value.length; at++) if (value.charCodeAt(at) > 0x7f) return value;
    return '';
  }
  let found = '';
  if (Array.isArray(value)) for (const member of value) found += beyondAscii(member);
  else if (typeof value === 'object') for (const name in value) found += beyondAscii((value as Fields)[name]);
  return found;
}

/** The syntax names the character set, so it has to be one under which the bytes are read as the item's text. */
function syntaxOf({ envelope, encoding }: Settings, item: Fields): string {
  const stated = envelope.syntax ?? given(item, 'syntax', 6);
  const syntax = stated || 'UNOC:3';
  if (!SYNTAX.test(syntax)) throw new ItemError(`the "syntax" ${quoted(syntax)} must be such as UNOC:3`);
  const text = beyondAscii(item) + beyondAscii(envelope);
  if (text === '') return syntax;
  const output = encoding === undefined ? undefined : encodingNamed(encoding);
  if ((stated || output) && declares(syntax, text, output)) return syntax;
  const other = envelope.syntax
    ? undefined
    : syntaxDeclaring(text, output ?? encodingNamed('utf-8'), Number(syntax.at(-1)));
  if (other) return other;
  // Where a character is missing, encoding fails with the field that has it.
  encodeItem(text, item, (output ?? encodingNamed(encodingOfSyntax(syntax) ?? 'us-ascii')).encode);
  throw new ItemError(
    `it has characters beyond ASCII, and ${syntax} does not stand for ${encoding ?? 'them'}; set "encoding" or "envelope.syntax"`,
  );
}

function envelopeOf(settings: Settings, item: Fields, origin: Origin) {
  const set = settings.envelope;
  const stated = given(item, 'version', 7) || missing('version', false);
  const [, version, release] = /^(\w{1,3}):(\w{0,3})$/.exec(stated) ?? /^([A-Z])\.?(\d\d[A-Z])$/.exec(stated) ?? [];
  if (version === undefined || release === undefined)
    throw new ItemError(`the "version" ${quoted(stated)} must be such as D:96A`);
  const groupSender = given(item, 'groupSender', ID_LENGTH);
  const senderQualifier = set.senderQualifier ?? given(item, 'senderQualifier', 4);
  const receiverQualifier = set.receiverQualifier ?? given(item, 'receiverQualifier', 4);
  return {
    type: given(item, 'type', 6) || missing('type', false),
    version,
    release,
    sender: set.sender ?? (given(item, 'sender', ID_LENGTH) || missing('sender')),
    senderQualifier,
    senderAddress: set.sender ? '' : given(item, 'senderAddress', ID_LENGTH),
    receiver: set.receiver ?? (given(item, 'receiver', ID_LENGTH) || missing('receiver')),
    receiverQualifier,
    receiverAddress: set.receiver ? '' : given(item, 'receiverAddress', ID_LENGTH),
    syntax: syntaxOf(settings, item),
    decimalMark: given(item, 'decimalMark', 1) === ',' ? ',' : '.',
    application: set.application ?? given(item, 'application', 14),
    agreement: given(item, 'agreement', ID_LENGTH),
    test: set.test ?? isTest(item, origin),
    group: groupSender
      ? {
          UNG02: set.sender ?? groupSender,
          UNG02_2: set.sender ? senderQualifier : given(item, 'groupSenderQualifier', 4),
          UNG03: set.receiver ?? (given(item, 'groupReceiver', ID_LENGTH) || missing('groupReceiver', false)),
          UNG03_2: set.receiver ? receiverQualifier : given(item, 'groupReceiverQualifier', 4),
          UNG06: given(item, 'agency', 3) || 'UN',
          UNG07_3: given(item, 'association', 35),
        }
      : undefined,
  };
}

export function edifactWriting(settings: Settings): WriteDialect<EdifactEnvelope> {
  const { component, element, release, repetition } = settings.delimiters;
  const repeats = ({ syntax }: EdifactEnvelope) => hasRepeats(syntax.slice(-1));
  return {
    ...EDIFACT,
    delimiters: settings.delimiters,
    maxControl: MAX_CONTROL,
    referenceOffset: 'UNH+'.length,
    envelopeOf: (item, origin) => envelopeOf(settings, item, origin),
    syntaxOf: (envelope) => ({
      repeats: repeats(envelope),
      decimalMark: envelope.decimalMark,
      encoding: encodingOfSyntax(envelope.syntax),
    }),
    headerOf: (item, envelope) => ({
      UNH02: envelope.type,
      UNH02_2: envelope.version,
      UNH02_3: envelope.release,
      UNH02_4: given(item, 'agency', 3) || 'UN',
      UNH02_5: given(item, 'association', 35),
    }),
    interchangeOf: ({ type, sender, receiver, test }) => ({ standard: 'edifact', type, sender, receiver, test }),
    frame(envelope, { count, control, date, time, format }) {
      const { syntax, group, decimalMark } = envelope;
      const day = repeats(envelope) ? date : date.slice(2);
      const una = `UNA${component}${element}${decimalMark}${release || ' '}${(repeats(envelope) && repetition) || ' '}`;
      const unb = format({
        tag: 'UNB',
        UNB01: syntax.slice(0, 4),
        UNB01_2: syntax.slice(-1),
        UNB02: envelope.sender,
        UNB02_2: envelope.senderQualifier,
        UNB02_3: envelope.senderAddress,
        UNB03: envelope.receiver,
        UNB03_2: envelope.receiverQualifier,
        UNB03_3: envelope.receiverAddress,
        UNB04: day,
        UNB04_2: time,
        UNB05: control,
        UNB07: envelope.application,
        UNB09: (settings.envelope.acknowledge ?? settings.envelope.acknowledgeWithin) ? '1' : '',
        UNB10: envelope.agreement,
        UNB11: envelope.test ? '1' : '',
      });
      const unz = format({ tag: 'UNZ', UNZ01: group ? 1 : count, UNZ02: control });
      if (!group) return [[una, unb], [unz]];
      const kind = { UNG01: envelope.type, UNG07: envelope.version, UNG07_2: envelope.release };
      const ung = format({ tag: 'UNG', ...group, ...kind, UNG04: day, UNG04_2: time, UNG05: control });
      return [
        [una, unb, ung],
        [format({ tag: 'UNE', UNE01: count, UNE02: control }), unz],
      ];
    },
  };
}
