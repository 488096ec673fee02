import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { lacks } from '../faults';
import type { Encoding } from './encoding';

/** A single-byte EBCDIC code page. Every byte is a character, so decoding cannot fail. */
export interface CodePage extends Encoding {
  readonly decode: (bytes: Buffer, start?: number, end?: number) => string;
}

/** IBM's number for each page, and the `codepage` package's. */
const TABLES = new Map([
  ...[37, 500, 870, 1047].map((page) => [page, page] as const),
  ...[273, 277, 278, 280, 284, 285, 297, 1025].map((page) => [page, 20_000 + page] as const),
  ...[1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149].map((page) => [page, page] as const),
]);

/** The same in all of IBM's tables. The package has the first two wrong from 20273 on, and swaps the others in 1047. */
const CONTROLS = { 0x00: '\x00', 0x01: '\x01', 0x15: '\x85', 0x25: '\n' };

export const CODE_PAGE_NAMES = [...TABLES.keys()].map(canonicalName);

const scratch = Buffer.allocUnsafeSlow(4096);
const loaded = new Map<string, CodePage>();

/** True for names such as `ibm037`, `IBM-037`, `cp37`, `ccsid 1141` and `ibm01140`. */
export function isCodePage(name: string): boolean {
  return TABLES.has(pageNumber(name));
}

export function codePage(name: string): CodePage {
  let page = loaded.get(name);
  if (page) return page;
  const number = pageNumber(name);
  const table = TABLES.get(number);
  if (table === undefined) throw new RangeError(`${name} is not one of ${CODE_PAGE_NAMES.join(', ')}`);
  const usual = canonicalName(number);
  page = name === usual ? fromCharacters(usual, loadCharacters(table)) : codePage(usual);
  loaded.set(name, page);
  return page;
}

function pageNumber(name: string): number {
  return Number(/^(?:ibm|cp|ccsid|ebcdic)[-_ ]?(\d{2,5})$/i.exec(name)?.[1]);
}

function canonicalName(number: number): string {
  return `ibm${String(number).padStart(3, '0')}`;
}

/** The package's entry point loads 2 MB of tables, and its file for one table is a script that sets a global. */
function loadCharacters(table: number): string[] {
  const script = readFileSync(require.resolve(`codepage/bits/${table}.js`), 'utf8');
  const characters = runInNewContext(`${script};cptable[${table}].dec`) as string[];
  return Object.assign([...characters], CONTROLS);
}

function fromCharacters(name: string, characters: string[]): CodePage {
  const codes = Uint16Array.from(characters, (character) => character.charCodeAt(0));
  const bytesByCode = new Int16Array(Math.max(...codes) + 1).fill(-1);
  codes.forEach((code, byte) => (bytesByCode[code] = byte));

  return {
    name,
    multiByte: false,
    encode(text) {
      const bytes = Buffer.allocUnsafe(text.length);
      for (let index = 0; index < text.length; index++) {
        const byte = bytesByCode[text.charCodeAt(index)] ?? -1;
        if (byte < 0) throw lacks(name, String.fromCodePoint(text.codePointAt(index) as number));
        bytes[index] = byte;
      }
      return bytes;
    },
    decode(bytes, start = 0, end = bytes.length) {
      end = Math.min(end, bytes.length);
      // Text that fits in one byte a character is quicker to make, and to work on afterwards.
      const narrow = end - start <= scratch.length ? scratch : Buffer.allocUnsafe(end - start);
      let widest = 0;
      for (let index = start; index < end; index++) {
        const code = codes[bytes[index] as number] as number;
        narrow[index - start] = code;
        widest |= code;
      }
      if (widest <= 0xff) return narrow.toString('latin1', 0, end - start);
      return Array.from(bytes.subarray(start, end), (byte) => characters[byte]).join('');
    },
  };
}
