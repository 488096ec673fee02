import { z } from 'zod';
import { period } from '#settings';
import { encodingName, encodingSetting, maxItemBytesSetting } from '../settings';
import { encodingNamed, isEncoding } from '../text/encoding';
import { loopsSetting } from './loops';

const ENCODINGS = 'EDI takes utf-8, a single-byte encoding such as iso-8859-1, or an EBCDIC code page';

function suitsEdi(name: string): boolean {
  return !isEncoding(name) || !encodingNamed(name).multiByte || encodingNamed(name).name === 'utf-8';
}

const encoding = encodingSetting.refine(suitsEdi, ENCODINGS);

/** For EDIFACT, where an interchange names its own. */
export const optionalEncoding = encodingName.refine(suitsEdi, ENCODINGS).optional();

export const ediReadSettings = {
  encoding,
  maxItemBytes: maxItemBytesSetting,
  acceptMiscounts: z.boolean().default(false).describe('Accepts trailers with a wrong count or reference.'),
  passUnmatched: z
    .boolean()
    .optional()
    .describe(
      'An acknowledgement that matches nothing goes on as an item. Unset: only if nothing has `acknowledgeWithin`.',
    ),
  loops: loopsSetting,
};

type Settings<Shape extends z.ZodRawShape> = Omit<z.output<z.ZodObject<Shape>>, 'encoding'> & { encoding?: string };

export type EdiReadSettings = Settings<typeof ediReadSettings>;

export const ediWriteSettings = {
  encoding,
  newline: z.enum(['none', 'lf', 'crlf']).default('none').describe('What follows the terminator of each segment.'),
};

export type EdiWriteSettings = Settings<typeof ediWriteSettings>;

export function acknowledgeWithinSetting(answer: string) {
  return period.optional().describe(`Each interchange awaits a ${answer}, and is overdue after this long without one.`);
}

/** A value of the envelope. YAML would read `01` as the number 1, so only text is taken. */
export function envelopeText(maxLength: number, description: string): z.ZodOptional<z.ZodString> {
  return z.string('must be text; put it in quotes').min(1).max(maxLength).optional().describe(description);
}

/** The separators that both standards have, with a standard's usual characters. */
export function delimiterSettings(usual: Record<'element' | 'component' | 'repetition' | 'terminator', string>) {
  return {
    element: delimiterSetting(usual.element, 'Separates elements.'),
    component: delimiterSetting(usual.component, 'Separates the components of an element.'),
    repetition: delimiterSetting(usual.repetition, 'Separates the repeats of an element, in versions that have them.'),
    terminator: delimiterSetting(usual.terminator, 'Ends a segment.'),
  };
}

export function delimiterSetting(usual: string, description: string): z.ZodDefault<z.ZodString> {
  const isDelimiter = (mark: string) => mark.length === 1 && mark < '\x7f' && !/[A-Za-z\d \r.-]/.test(mark);
  return z
    .string()
    .refine(isDelimiter, 'must be one ASCII character that is not a letter, digit, space, point or minus')
    .default(usual)
    .describe(description);
}
