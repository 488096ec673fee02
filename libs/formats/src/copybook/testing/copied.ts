import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Value } from '#core';
import { formatNamed, openReader, type ReadSettings } from '../../registry';
import { readWith, writeStored, type Reading } from '../../testing/conformance';
import { withCopybook } from '../settings';

/** Settings as a configuration has them once it is loaded, and the copybook is gone. */
export function copied(text: string | Buffer, side: 'read' | 'write', settings: object = {}): ReadSettings {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-copybook-'));
  try {
    writeFileSync(join(folder, 'a.cpy'), text);
    const written = formatNamed('fixed')[`${side}Settings`].parse({ format: 'fixed', copybook: 'a.cpy', ...settings });
    return withCopybook(written as ReadSettings, side, folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function readCopied(text: string | Buffer, settings: object, message: string | Buffer): Reading {
  return readWith(openReader(copied(text, 'read', settings)), message);
}

export async function writeCopied(text: string, settings: object, ...values: Value[]): Promise<Buffer> {
  const items = values.map((value) => ({ value }));
  return writeStored(copied(text, 'write', settings), items);
}
