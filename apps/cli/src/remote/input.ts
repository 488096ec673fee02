import { readFile } from 'node:fs/promises';
import { errorText, FatalError, whole } from '#core';
import { asText } from '../terminal';

/** A file's bytes, or with `-` those of standard input. */
export async function readInput(file: string): Promise<Buffer> {
  try {
    return await (file === '-' ? whole(process.stdin) : readFile(file));
  } catch (error) {
    throw new FatalError(asText(`Cannot read ${file}: ${errorText(error)}.`));
  }
}
