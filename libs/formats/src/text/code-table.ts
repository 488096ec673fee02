import { lacks } from '../faults';
import type { Encoding } from './encoding';

type Range = [first: number, last: number];

const ANY: Range = [0, 0xff];
const LEAD: Range = [0x81, 0xfe];
const DIGIT: Range = [0x30, 0x39];
const LONGEST_CODE_BYTES = 4;

/** The codes of more than two bytes, by the range of each byte. */
const LONG_CODES: Record<string, Range[]> = {
  'euc-jp': [[0x8f, 0x8f], LEAD, LEAD],
  gb18030: [[0x81, 0x84], DIGIT, LEAD, DIGIT],
};

/** A character with several codes is written with its first, but with one of these only if it has no other. */
const DUPLICATES: Record<string, Range[]> = {
  big5: [[0xa2cc, 0xa2ce]],
  'big5-hkscs': [[0xa2cc, 0xa2ce]],
  shift_jis: [[0xed40, 0xeefc]],
  'euc-jp': [
    [0xade2, 0xade2],
    [0xf9a1, 0xfcfe],
  ],
  gb18030: [[0x80, 0x80]],
};

/** Characters of the Japanese standard, each with the form in which Windows and Node read its code. */
const JIS_FORMS = { '¢': '￠', '£': '￡', '¬': '￢', '‖': '∥', '−': '－', '〜': '～' };

/** Node encodes only Unicode, so the table comes from decoding every code. It is made at first use. */
export function tableEncoder(name: string, decode: Encoding['decode'], multiByte: boolean): Encoding['encode'] {
  let codes: Map<string, number> | undefined;
  return (text) => {
    codes ??= tabulate(name, decode, multiByte);
    const bytes = Buffer.allocUnsafe(text.length * (!multiByte ? 1 : name in LONG_CODES ? LONGEST_CODE_BYTES : 2));
    let length = 0;
    for (const character of text) {
      const code = codes.get(character);
      if (code === undefined) throw lacks(name, character);
      if (code > 0xffffff) bytes[length++] = code >>> 24;
      if (code > 0xffff) bytes[length++] = code >>> 16;
      if (code > 0xff) bytes[length++] = code >>> 8;
      bytes[length++] = code;
    }
    return bytes.subarray(0, length);
  };
}

function tabulate(name: string, decode: Encoding['decode'], multiByte: boolean): Map<string, number> {
  const table = new Map<string, number>();
  const isDuplicate = (code: number) => DUPLICATES[name]?.some(([first, last]) => code >= first && code <= last);
  const shapes = multiByte ? [[ANY], [LEAD, [0x40, 0xfe] as Range], LONG_CODES[name] ?? []] : [[ANY]];
  for (const bytes of shapes.flatMap(codesOf)) {
    const character = decode(Buffer.from(bytes));
    if (!character) continue;
    const earlier = table.get(character);
    const code = bytes.reduce((sum, byte) => sum * 0x100 + byte);
    if (earlier === undefined || isDuplicate(earlier)) table.set(character, code);
  }
  if (name === 'shift_jis' || name === 'euc-jp') {
    for (const [standard, windows] of Object.entries(JIS_FORMS)) {
      const code = table.get(windows);
      if (code !== undefined) table.set(standard, code);
    }
  }
  return table;
}

/** In rising order. */
function codesOf(shape: Range[]): number[][] {
  return shape.reduce<number[][]>(
    (starts, [first, last]) =>
      starts.flatMap((start) => Array.from({ length: last - first + 1 }, (_, at) => [...start, first + at])),
    [[]],
  );
}
