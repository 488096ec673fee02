import { z } from 'zod';
import { MiB } from '#core';
import { expressionSetting } from '#expressions';
import { localPath } from '#settings';
import { controlSettings } from '../control-totals/settings';
import { encodingSetting, maxItemBytesSetting } from '../settings';
import { encodingNamed, isEncoding } from '../text/encoding';

export const MAX_RECORD_BYTES = MiB;
/** The most that Db2 for i allows. */
export const MAX_DIGITS = 63;
export const MAX_BINARY_DIGITS = 18;

const size = z.int().min(1).max(MAX_RECORD_BYTES);

const storage = {
  type: z
    .enum(['text', 'zoned', 'packed', 'binary'])
    .optional()
    .describe('How the value is stored. The default is text; binary is big-endian.'),
  width: size.optional().describe('The size in bytes of a text field, a filler or a binary field.'),
  digits: z.int().min(1).max(MAX_DIGITS).optional().describe('The digits of a number, decimals included.'),
  scale: z.int().min(0).max(MAX_DIGITS).optional().describe('How many of the digits are decimals. The default is 0.'),
  sign: z
    .enum(['embedded', 'leading', 'trailing', 'none'])
    .optional()
    .describe('Embedded by default. A zoned field may have a leading or trailing + or - in a byte of its own.'),
  align: z.enum(['left', 'right']).optional().describe('Where text stands in its field. Left, unless `pad` is 0.'),
  pad: z
    .union([z.string().regex(/^[ -~]$/, 'must be one ASCII character'), z.literal(0)])
    .optional()
    .describe('The character that fills a text field or filler. The default is a space.'),
  repeat: size.optional().describe('The number of slots of a repeating group.'),
  count: z.string().optional().describe('The earlier field that says how many slots of a group are in use.'),
  variable: z.boolean().optional().describe('The unused slots of a group take no bytes.'),
  record: z.string().optional().describe('Stands for the fields of this record of the copybook.'),
  use: z.array(z.string()).optional().describe("Of that record's REDEFINES, the alternatives that apply."),
};

type Written = z.output<z.ZodObject<typeof storage>>;

/** What is declared here and not in `storage` comes only from a copybook. */
export interface Storage extends Omit<Written, 'type' | 'sign'> {
  type?: Written['type'] | 'edited';
  /** `first` is embedded in the first digit. */
  sign?: Written['sign'] | 'first';
  /** A positive number is written with the sign C, and not F. */
  plus?: boolean;
  littleEndian?: boolean;
  /** Of an edited number: a symbol for each byte, and V. */
  picture?: string;
  decimalComma?: boolean;
  blankWhenZero?: boolean;
  /** What `count` calls this field. */
  alias?: string;
}

/** A copybook's group has `fields` and no `repeat`. If it has no name, they count as those of the group around it. */
export interface ReadField extends Storage {
  name?: string;
  equals?: string;
  where?: Record<string, string>;
  fields?: ReadField[];
  /** Alternatives that share their bytes. */
  either?: ReadField[];
  /** Each entry of this repeating group is the value of its one field. */
  bare?: boolean;
}

export interface WriteField extends Storage {
  value?: string;
  each?: string;
  values?: Record<string, string>;
  fields?: WriteField[];
  /** Alternatives that share their bytes, each with its `fields`. */
  either?: WriteField[];
  /** In place of `value` or `each`: the names of its groups and its own, by which it is found in the item. */
  path?: string[];
  /** In hexadecimal, the bytes that fill the field if it gets no value. */
  initial?: string;
}

export interface Field extends ReadField, WriteField {
  fields?: Field[];
  either?: Field[];
}

const NUMBER = ['name', 'value', 'type', 'digits', 'scale', 'sign'];
const SETTINGS_OF = {
  text: ['name', 'value', 'type', 'width', 'align', 'pad', 'equals'],
  zoned: NUMBER,
  packed: NUMBER,
  binary: [...NUMBER, 'width'],
  group: ['name', 'each', 'repeat', 'count', 'variable', 'fields'],
  copybook: ['record', 'use', 'where', 'values', 'variable'],
};

/** Whether this entry of a layout stands for a record of the copybook. */
export function isCopied(field: Field): boolean {
  const keys = Object.keys(field);
  return field.record !== undefined || (keys.length > 0 && keys.every((key) => SETTINGS_OF.copybook.includes(key)));
}

function problemOf(field: Field & Written): string | undefined {
  const { type = 'text', width, digits, sign } = field;
  const kind = isCopied(field) ? 'copybook' : field.fields || field.repeat ? 'group' : type;
  const stray = Object.keys(field).find((key) => !SETTINGS_OF[kind].includes(key));
  if (stray) return `"${stray}" does not apply to a ${kind} field, which takes ${SETTINGS_OF[kind].join(', ')}`;
  if (kind === 'copybook') return undefined;
  if (kind === 'group') {
    if (field.variable && field.name && !field.count) return 'a variable group needs "count", to tell where it ends';
    return field.fields && field.repeat && (field.name ?? field.each)
      ? undefined
      : 'a repeating group needs "repeat", "fields", and "name" for reading or "each" for writing';
  }
  if (kind === 'text') return width ? undefined : 'a text field or filler needs "width"';
  if (kind !== 'zoned' && (sign === 'leading' || sign === 'trailing')) return `only a zoned field has a ${sign} sign`;
  if (kind !== 'binary') return digits ? undefined : `a ${kind} field needs "digits"`;
  const sized = width ? width <= 8 : digits && digits <= MAX_BINARY_DIGITS;
  return sized ? undefined : `a binary field needs "digits" up to ${MAX_BINARY_DIGITS}, or a "width" up to 8`;
}

/** Groups nest two deep, which keeps the schema finite. */
function fieldList<Entry extends Storage>(own: z.ZodRawShape, depth = 2): z.ZodType<Entry[]> {
  const group = depth > 0 && {
    fields: fieldList(own, depth - 1)
      .optional()
      .describe('The fields of one slot.'),
  };
  const field = z.strictObject({ ...own, ...storage, ...group }).superRefine((settings, context) => {
    const message = problemOf(settings as Field & Written);
    if (message) context.addIssue({ code: 'custom', message });
  });
  return z.array(field).min(1) as unknown as z.ZodType<Entry[]>;
}

const readFields = fieldList<ReadField>({
  name: z.string().min(1).optional().describe('The name in the item. A field without one is skipped.'),
  equals: z.string().optional().describe('The text that this field holds in every record of this kind.'),
  where: z
    .record(z.string(), z.string())
    .optional()
    .describe("What fields of a copybook's record hold in every record of this kind, by their names."),
});

const writeFields = fieldList<WriteField>({
  value: expressionSetting.optional().describe('What is written. A field without it is filled with spaces or zero.'),
  each: expressionSetting.optional().describe('The list that fills the slots of a group.'),
  values: z
    .record(z.string(), expressionSetting)
    .optional()
    .describe("What is written in fields of a copybook's record, by their names. The others come from the item."),
});

const shared = {
  format: z.literal('fixed').describe('Fixed-width records with text, zoned, packed and binary fields.'),
  encoding: encodingSetting.refine(
    (name) => !isEncoding(name) || !encodingNamed(name).name.startsWith('utf-16'),
    'widths count bytes, so UTF-16 cannot be used; use utf-8, a single-byte encoding or an EBCDIC code page',
  ),
  newline: z
    .enum(['lf', 'crlf', 'nl', 'none', 'rdw'])
    .default('lf')
    .describe("What ends a record. `nl` is EBCDIC's NL, and `rdw` is a prefix of four bytes with the length."),
  length: size.optional().describe('The length of every record in bytes, where the fields do not fill it.'),
  copybook: localPath.optional().describe('A COBOL copybook with the layout.'),
  byteOrder: z
    .enum(['big', 'little'])
    .optional()
    .describe("Of the copybook's COMP-5 fields. Big in EBCDIC, and needed in other encodings."),
  decimalComma: z.boolean().optional().describe("The copybook's pictures are for DECIMAL-POINT IS COMMA."),
};

export const readSettings = z.strictObject({
  ...shared,
  maxItemBytes: maxItemBytesSetting,
  fields: readFields.optional().describe('The layout, where all records are of one kind.'),
  records: z
    .array(
      z.strictObject({
        each: z
          .string()
          .min(1)
          .optional()
          .describe('Adds these records to the item before them, as a list of this name.'),
        fields: readFields.describe('The layout of this kind of record.'),
      }),
    )
    .min(1)
    .optional()
    .describe('Several kinds of record, told apart by `equals`.'),
  header: readFields.optional().describe('The layout of the first record, which is checked and is not an item.'),
  trailer: readFields.optional().describe('The layout of the last record, which is checked and is not an item.'),
  ...controlSettings,
});

export const writeSettings = z.strictObject({
  ...shared,
  fields: writeFields.optional().describe('The layout, for one record per item.'),
  records: z
    .array(
      z.strictObject({
        each: expressionSetting.optional().describe('Writes a record for each element. `$root` is the item.'),
        fields: writeFields.describe('The layout of this record.'),
      }),
    )
    .min(1)
    .optional()
    .describe('Several records per item, in order.'),
  header: writeFields.optional().describe('A record that starts each batch. Its values come from `$batch`.'),
  trailer: writeFields.optional().describe('A record that ends each batch. Its values come from `$batch`.'),
});

export type FixedReadSettings = z.output<typeof readSettings>;
export type FixedWriteSettings = z.output<typeof writeSettings>;
