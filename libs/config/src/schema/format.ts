import { z } from 'zod';
import { formats, pgpReading, pgpWriting, wrappers } from '#formats';
import { size, text } from '#settings';

const wrapperNames = wrappers.map(({ name }) => name);
const endings = wrappers.map(({ extension }) => `\`.${extension}\``).join(' or ');

const group = z.string().length(1).optional().describe('The character between groups of digits.');

const fieldType = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('decimal').describe('An exact decimal number.'),
    decimal: z.enum(['.', ',']).optional().describe('The decimal mark.'),
    group,
  }),
  z.strictObject({ type: z.literal('integer').describe('A whole number.'), group }),
  z.strictObject({
    type: z.literal('date').describe('An ISO 8601 date.'),
    format: text.optional().describe('How the date is written, such as `dd/MM/yyyy`.'),
  }),
  z.strictObject({ type: z.literal('boolean').describe('True or false.') }),
]);

const sharedRead = z.object({
  types: z
    .record(text, fieldType)
    .optional()
    .describe('Turns text fields, by name, into typed values. Empty is null, and invalid is a dead letter.'),
  compress: z
    .enum([...wrapperNames, 'none'])
    .optional()
    .describe(`Unset: a file whose name ends in ${endings} is decompressed, unless the format is \`raw\`.`),
  members: text.optional().describe('A glob for the members of a zip archive to read. Unset: all its files.'),
  maxExpandedBytes: size.prefault('16GiB').describe('The most that a compressed or encrypted file may expand to.'),
  maxArchiveBytes: size
    .prefault('1GiB')
    .describe('The largest zip archive. Each is copied to `TMPDIR` while it is read.'),
  pgp: pgpReading.optional().describe('Decrypts and verifies each message, before it is decompressed.'),
});

const sharedWrite = z.object({
  compress: z.enum(wrapperNames).optional().describe('Compresses each file or request.'),
  pgp: pgpWriting.optional().describe('Signs and encrypts each file or request, after it is compressed.'),
});

/** Whether a name under `types` is that of a field of the header or trailer. */
export function isFrameField(name: string): boolean {
  return /^\$(?:header|trailer)\./.test(name);
}

export type FieldType = z.output<typeof fieldType>;

/** The rest are the format's own settings. */
type WithFormat<Shared extends z.ZodObject> = { format: string; [setting: string]: unknown } & z.output<Shared>;
export type ReadConfig = WithFormat<typeof sharedRead>;
export type WriteConfig = WithFormat<typeof sharedWrite>;

function byFormat<Shared extends z.ZodObject>(side: 'readSettings' | 'writeSettings', shared: Shared) {
  const options = formats.map((format) => format[side].safeExtend(shared.shape));
  return z.discriminatedUnion('format', options as unknown as [z.ZodObject]) as unknown as z.ZodType<
    WithFormat<Shared>
  >;
}

export const read = byFormat('readSettings', sharedRead);
export const write = byFormat('writeSettings', sharedWrite);
