import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** The IDoc numbers in an outbox of AS/400 files, as iconv reads them, by message type. */
export function idocsIn(outbox) {
  const idocs = {};
  for (const name of existsSync(outbox) ? readdirSync(outbox).sort() : []) {
    if (name.startsWith('.')) continue;
    const text = execFileSync('iconv', ['-f', 'IBM037', '-t', 'ISO-8859-1', join(outbox, name)]).toString('latin1');
    const records = text.match(/.{80}/gs);
    const numbers = records.filter((record) => record[0] === 'H').map((record) => Number(record.slice(1, 17)));
    expect(records.at(-1)).toMatch(new RegExp(`^T0*${numbers.length}\\d{11} +$`));
    (idocs[name.split('-')[0]] ??= []).push(...numbers);
  }
  return Object.fromEntries(Object.entries(idocs).map(([type, numbers]) => [type, numbers.sort()]));
}

/** What the example's two samples give. IDoc 731005 is their bad one. */
export const SAMPLE_IDOCS = { DESADV: [731001, 731002, 731004, 731006], SHPORD: [731003] };
