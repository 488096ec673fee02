// A block of bzip2 is made by run-length coding, the Burrows-Wheeler transform, move-to-front coding and Huffman coding.
// This undoes the last three.

const LONGEST_CODE = 20;
const SYMBOLS_PER_SELECTOR = 50;
const [LEAST_TABLES, MOST_TABLES] = [2, 6];
/** This symbol and the one before it are the two digits of the length of a run. */
const RUN_B = 1;

export const badBzip2 = (cause: string) => new Error(`bzip2 data has ${cause}`);

/** Reads bits, the highest of each byte first. */
export class Bits {
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;

  get leftBytes(): number {
    return this.bytes.length - (this.at >>> 3);
  }

  append(chunks: Buffer[]): void {
    this.bytes = Buffer.concat([this.bytes.subarray(this.at >>> 3), ...chunks]);
    this.at &= 7;
  }

  /** Up to 24 bits. Those past the end are zeros. */
  peek(count: number): number {
    const { bytes } = this;
    const first = this.at >>> 3;
    const word =
      ((bytes[first] ?? 0) << 24) |
      ((bytes[first + 1] ?? 0) << 16) |
      ((bytes[first + 2] ?? 0) << 8) |
      (bytes[first + 3] ?? 0);
    return (word << (this.at & 7)) >>> (32 - count);
  }

  skip(count: number): void {
    if ((this.at += count) > this.bytes.length * 8) throw badBzip2('no end');
  }

  read(count: number): number {
    const value = this.peek(count);
    this.skip(count);
    return value;
  }

  skipToByte(): void {
    this.skip(-this.at & 7);
  }
}

/** A canonical Huffman code. */
class CodeTable {
  /** In the order of their codes. */
  private readonly symbols: number[] = [];
  /** By length: the first code after those of that length, padded to the longest. */
  private readonly ends = new Int32Array(LONGEST_CODE + 1);
  /** By length: what turns a code into its place in `symbols`. */
  private readonly offsets = new Int32Array(LONGEST_CODE + 1);

  constructor(bits: Bits, symbolCount: number) {
    let latest = bits.read(5);
    const lengths = Array.from({ length: symbolCount }, () => {
      while (bits.read(1)) latest += bits.read(1) ? -1 : 1;
      if (latest < 1 || latest > LONGEST_CODE) throw badBzip2('a wrong code length');
      return latest;
    });
    for (let [length, code] = [1, 0]; length <= LONGEST_CODE; length++, code *= 2) {
      this.offsets[length] = this.symbols.length - code;
      for (let symbol = -1; (symbol = lengths.indexOf(length, symbol + 1)) >= 0; code++) this.symbols.push(symbol);
      if (code > 2 ** length) throw badBzip2('too many codes');
      this.ends[length] = code << (LONGEST_CODE - length);
    }
  }

  read(bits: Bits): number {
    const ahead = bits.peek(LONGEST_CODE);
    for (let length = 1; length <= LONGEST_CODE; length++) {
      if (ahead >= (this.ends[length] as number)) continue;
      bits.skip(length);
      return this.symbols[(ahead >>> (LONGEST_CODE - length)) + (this.offsets[length] as number)] as number;
    }
    throw badBzip2('an unknown code');
  }
}

function moveToFront(list: Uint8Array, place: number): number {
  const value = list[place] as number;
  for (let at = place; at > 0; at--) list[at] = list[at - 1] as number;
  return (list[0] = value);
}

function readUsedBytes(bits: Bits): Uint8Array {
  const used: number[] = [];
  const rows = bits.read(16);
  for (let row = 0; row < 16; row++) {
    if (!(rows & (0x8000 >> row))) continue;
    for (let column = 0; column < 16; column++) if (bits.read(1)) used.push(16 * row + column);
  }
  if (used.length === 0) throw badBzip2('an empty block');
  return Uint8Array.from(used);
}

/** The table for each `SYMBOLS_PER_SELECTOR` symbols in turn. */
function readTables(bits: Bits, symbolCount: number): CodeTable[] {
  const length = bits.read(3);
  if (length < LEAST_TABLES || length > MOST_TABLES) throw badBzip2('a wrong number of tables');
  const recent = Uint8Array.from({ length }, (_, at) => at);
  const selectors = Array.from({ length: bits.read(15) }, () => {
    let place = 0;
    while (bits.read(1)) if (++place === length) throw badBzip2('an unknown table');
    return moveToFront(recent, place);
  });
  const tables = Array.from({ length }, () => new CodeTable(bits, symbolCount));
  return selectors.map((selector) => tables[selector] as CodeTable);
}

/** Fills `column` with the last column of the transform, and gives its length. */
function readColumn(bits: Bits, column: Uint32Array): number {
  const recent = readUsedBytes(bits);
  const endSymbol = recent.length + 1;
  let [length, digitValue] = [0, 1];
  for (const table of readTables(bits, endSymbol + 1)) {
    for (let left = SYMBOLS_PER_SELECTOR; left > 0; left--) {
      const symbol = table.read(bits);
      if (symbol === endSymbol) return length;
      const isRun = symbol <= RUN_B;
      const end = length + (isRun ? digitValue << symbol : 1);
      if (end > column.length) throw badBzip2('a block that is too long');
      const byte = moveToFront(recent, isRun ? 0 : symbol - 1);
      while (length < end) column[length++] = byte;
      digitValue = isRun ? 2 * digitValue : 1;
    }
  }
  throw badBzip2('a block without an end');
}

/** Reads a block from after its CRC, and gives it still run-length coded. `rows` is working space, as long as a block may be. */
export function readBlock(bits: Bits, rows: Uint32Array): Uint8Array {
  if (bits.read(1)) throw badBzip2('a randomized block');
  const firstRow = bits.read(24);
  const length = readColumn(bits, rows);
  if (firstRow >= length) throw badBzip2('a block without a start');

  const starts = new Uint32Array(257);
  for (let row = 0; row < length; row++) (starts[(rows[row] as number) + 1] as number)++;
  for (let byte = 1; byte < 256; byte++) (starts[byte] as number) += starts[byte - 1] as number;
  // Each row keeps its byte in the lowest 8 bits, and gets the next row in those above.
  for (let row = 0; row < length; row++)
    (rows[(starts[(rows[row] as number) & 0xff] as number)++] as number) |= row << 8;

  const block = new Uint8Array(length);
  for (let at = 0, entry = rows[firstRow] as number; at < length; at++) block[at] = entry = rows[entry >>> 8] as number;
  return block;
}
