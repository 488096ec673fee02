import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readCopied, writeCopied } from './testing/copied';

const AMOUNTS = [0, 0.05, -0.5, 7, -12.3, 100, 999.99, -1000, 1234.56];
const SIGNED = [
  ...['', 'COMP-3', 'COMP', 'BINARY', 'COMP-4', 'COMP-5'].map((usage) => `S9(4)V99 ${usage}`),
  ...['LEADING', 'TRAILING', 'LEADING SEPARATE', 'TRAILING SEPARATE'].map((sign) => `S9(5)V99 SIGN ${sign}`),
  ...['S9(16)V99 COMP', 'S9(29)V99 COMP-3', '-9999.99', '+ZZZ9.99', 'Z,ZZZ.ZZ-', '$$,$$9.99CR', '$**,**9.99DB'],
  ...['--,--9.99', '+++++.++', '$Z,ZZ9.99+', '$$$$$.99-', '$-----.99', 'ZZZZV99-', '-ZZZ9.99 BLANK WHEN ZERO'],
];
const UNSIGNED = ['9(4)V99', '9(4)V99 COMP-3', '9(4)V99 COMP', '*,***.**', '$$$$$.$$', '99/99B0.99'];
const fields = (prefix, pictures) => pictures.map((picture, index) => `10 ${prefix}${index} PIC ${picture}.`);
const named = (prefix, pictures, value) => Object.fromEntries(pictures.map((_, index) => [prefix + index, value]));

const COPYBOOK = [
  '01 REC.',
  '05 WHO PIC A(6).',
  '05 RIGHT-SIDE PIC X(4) JUSTIFIED.',
  "05 FILLER PIC X(3) VALUE 'a''b'.",
  '05 SIGNED-ONES.',
  ...fields('S', SIGNED),
  '05 UNSIGNED-ONES.',
  ...fields('U', UNSIGNED),
  '05 SCALED.',
  '10 THOUSANDS PIC S99PPP.',
  '10 TINY PIC VPP99.',
  '05 SMALL PIC S9 COMP.',
  '05 DAY-NUMBER PIC 9(4).',
  '88 NEW-YEAR VALUE 0101.',
  '05 DAY-PARTS REDEFINES DAY-NUMBER.',
  '10 MM PIC 99.',
  '10 DD PIC XX.',
  '05 GRID OCCURS 2.',
  '10 CELL PIC S9 OCCURS 2 TIMES.',
  '05 N PIC 9 COMP-3.',
  '05 CODES PIC XX OCCURS 0 TO 3 DEPENDING ON N.',
].join('\n');

const values = AMOUNTS.map((amount, index) => ({
  WHO: 'Ann',
  'RIGHT-SIDE': 'ab',
  'SIGNED-ONES': named('S', SIGNED, amount),
  'UNSIGNED-ONES': named('U', UNSIGNED, Math.abs(amount)),
  SCALED: { THOUSANDS: -42_000, TINY: 0.0012 },
  SMALL: -3,
  'DAY-NUMBER': 1224,
  'DAY-PARTS': { MM: 12, DD: '24' },
  GRID: [{ CELL: [1, -2] }, { CELL: [0, 9] }],
  N: index % 4,
  CODES: ['AA', 'BB', 'CC'].slice(0, index % 4),
}));

/** The statements that give a value to each field. */
function moves(value, name, indexes = []) {
  if (Array.isArray(value)) return value.flatMap((entry, index) => moves(entry, name, [...indexes, index + 1]));
  if (typeof value === 'object') return Object.entries(value).flatMap(([key, member]) => moves(member, key, indexes));
  return [`MOVE ${JSON.stringify(value)} TO ${name}${indexes.length > 0 ? `(${indexes.join(' ')})` : ''}`];
}

test('GnuCOBOL stores records as they are read and written here', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-cobol-'));
  const program = [
    'IDENTIFICATION DIVISION. PROGRAM-ID. RECS. DATA DIVISION. WORKING-STORAGE SECTION.',
    COPYBOOK,
    'PROCEDURE DIVISION.',
    ...values.flatMap((value) => [...moves(value), 'DISPLAY REC WITH NO ADVANCING']),
    'STOP RUN.\n',
  ];
  let file;
  try {
    writeFileSync(join(folder, 'recs.cob'), program.join('\n'));
    execFileSync('cobc', ['-x', '-free', '-std=ibm', '-fsign=EBCDIC', 'recs.cob'], { cwd: folder });
    file = execFileSync(join(folder, 'recs'));
  } finally {
    rmSync(folder, { recursive: true });
  }
  const settings = { newline: 'none', byteOrder: 'little' };
  expect(readCopied(COPYBOOK, settings, file)).toMatchObject({ values, faults: [] });
  expect((await writeCopied(COPYBOOK, settings, ...values)).toString('latin1')).toBe(file.toString('latin1'));
});
