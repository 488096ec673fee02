import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { errorText, FatalError } from '#core';
import { asText } from '../terminal';

/** A file's bytes, or with `-` those of standard input. */
export async function readInput(file: string): Promise<Buffer> {
  try {
    return await (file === '-' ? buffer(process.stdin) : readFile(file));
  } catch (error) {
    throw new FatalError(asText(`Cannot read ${file}: ${errorText(error)}.`));
  }
}
