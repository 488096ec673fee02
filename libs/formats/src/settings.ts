import { z } from 'zod';
import { size } from '#settings';
import { isEncoding } from './text/encoding';

export const encodingName = z.string().refine(isEncoding, {
  error: ({ input }) =>
    `"${String(input)}" is not a known encoding; use a name such as utf-8, utf-16le, windows-1252, iso-8859-1 or ibm037`,
});

export const encodingSetting = encodingName
  .default('utf-8')
  .describe('The character encoding, such as utf-8, utf-16le, windows-1252, iso-8859-1 or ibm037.');

export const maxItemBytesSetting = size.prefault('20MiB').describe('The largest item that is read.');

/** Spread into the read settings of every format that is text. */
export const textReadSettings = { encoding: encodingSetting, maxItemBytes: maxItemBytesSetting };

export interface TextReadSettings {
  encoding: string;
  maxItemBytes: number;
}

export const NEWLINES = { lf: '\n', crlf: '\r\n' } as const;

export const newlineSetting = z.enum(['lf', 'crlf']).default('lf').describe('What ends a line.');
