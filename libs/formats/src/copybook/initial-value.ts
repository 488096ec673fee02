import { ItemError } from '#core';
import { isNumeric, widthOf, type Charset } from '../fixed/layout';
import { numberCodec } from '../fixed/numbers';
import type { Storage } from '../fixed/settings';
import type { Entry } from './entries';
import { CopybookError, LITERAL } from './source';

const CHARACTERS: Record<string, string> = { SPACE: ' ', ZERO: '0', QUOTE: '"' };
const BYTES: Record<string, number> = { 'LOW-VALUE': 0, NULL: 0, 'HIGH-VALUE': 0xff };

/** What a literal in plain quotes holds. */
export function textOfLiteral(literal: string): string | undefined {
  const [, prefix, text = ''] = LITERAL.exec(literal) ?? [];
  return prefix === '' ? text.slice(1, -1).replaceAll(text.charAt(0).repeat(2), text.charAt(0)) : undefined;
}

/** The bytes that an item's VALUE fills it with, in hexadecimal. */
export function initialOf({ value, line }: Entry, storage: Storage, charset: Charset): string | undefined {
  try {
    return value && bytesOf(value, storage, charset).toString('hex');
  } catch (error) {
    throw error instanceof ItemError ? new CopybookError(line, `VALUE ${value?.text}: ${error.message}`) : error;
  }
}

function bytesOf({ text, all }: NonNullable<Entry['value']>, storage: Storage, charset: Charset): Buffer {
  const field = Buffer.alloc(widthOf(storage), charset.space);
  const constant = text.toUpperCase().replace(/(?<=ZERO)ES$|S$/, '');
  if (isNumeric(storage) && /^(ZERO|[+-]?[\d.,]+)$/.test(constant)) {
    numberCodec(storage, charset).write(constant.replace('ZERO', '0').replace(',', '.'), field, 0);
    return field;
  }
  if (constant in BYTES) return Buffer.of(BYTES[constant] as number);
  if (constant in CHARACTERS) return charset.encoding.encode(CHARACTERS[constant] as string);
  const hex = /^X['"]((?:[\dA-F]{2})+)['"]$/i.exec(text)?.[1];
  const characters = LITERAL.test(text) ? textOfLiteral(text) : text;
  if (!hex && characters === undefined) throw new ItemError('this kind of literal is not supported');
  const bytes = hex ? Buffer.from(hex, 'hex') : charset.encoding.encode(characters ?? '');
  if (all && bytes.length > 0) return bytes;
  if (bytes.length > field.length)
    throw new ItemError(`it takes ${bytes.length} bytes, and the field has ${field.length}`);
  field.set(bytes);
  return field;
}
