import { z } from 'zod';
import { parseSize } from '#core';
import { isEncoding } from './encoding';

export const encodingName = z.string().refine(isEncoding, {
  error: ({ input }) =>
    `"${String(input)}" is not a known encoding; use a name such as utf-8, utf-16le, windows-1252, iso-8859-1 or ibm037`,
});

export const encodingSetting = encodingName
  .default('utf-8')
  .describe('The character encoding, such as utf-8, utf-16le, windows-1252, iso-8859-1 or ibm037.');

/** `4096`, `20MB`, `256MiB`, as bytes. */
export const sizeSetting = z.union([z.number(), z.string()]).transform((size, context) => {
  const bytes = parseSize(String(size));
  if (bytes) return bytes;
  context.addIssue({ code: 'custom', message: `"${size}" is not a size; write one such as 4096, 20MB or 256MiB` });
  return z.NEVER;
});

export const maxItemBytesSetting = sizeSetting.prefault('20MiB').describe('The largest item that is read.');

/** Spread into the read settings of every format that is text. */
export const textReadSettings = { encoding: encodingSetting, maxItemBytes: maxItemBytesSetting };

export interface TextReadSettings {
  encoding: string;
  maxItemBytes: number;
}

export const NEWLINES = { lf: '\n', crlf: '\r\n' } as const;

export const newlineSetting = z.enum(['lf', 'crlf']).default('lf').describe('What ends a line.');
