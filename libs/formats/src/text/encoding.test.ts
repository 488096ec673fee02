import { spawnSync } from 'node:child_process';
import { chunksOf, readMessage } from '../testing/conformance';
import { encodingNamed, isEncoding } from './encoding';

test.each([
  ['windows-1252', '€é', '80e9'],
  ['ISO-8859-1', '\x80é', '80e9'],
  ['iso-8859-15', '€', 'a4'],
  ['shift_jis', 'a日本', '6193fa967b'],
  ['utf-16be', 'a😀', '0061d83dde00'],
])('%s encodes and decodes %s', (name, text, hex) => {
  expect(encodingNamed(name).encode(text).toString('hex')).toBe(hex);
  expect(encodingNamed(name).decode(Buffer.from(hex, 'hex'))).toBe(text);
});

test.each([
  ['ascii', 'é', 'U+00E9'],
  ['windows-1252', '😀', 'U+1F600'],
  ['utf-8', '\ud800', 'U+D800'],
])('%s refuses a character that it lacks', (name, text, code) => {
  expect(() => encodingNamed(name).encode(text)).toThrow(code);
});

test('bad bytes do not affect the next text', () => {
  const { decode } = encodingNamed('utf-16le');
  expect([decode(Buffer.from([0x61])), decode(Buffer.from([0x62, 0]))]).toEqual([undefined, 'b']);
});

test('an unknown name is no encoding', () => expect(isEncoding('klingon')).toBe(false));

test.each([
  ['big5', '十卅', 'a451a4ca'],
  ['shift_jis', '髙﨑ⅰⅠ①\x1a\x1c\x7f', 'fbfcfab1fa40875487401a1c7f'],
  ['euc-jp', '丨№', '8fb0a98fa2f1'],
  ['gb18030', '€ä', 'a2e381308a31'],
])('%s writes %j with its usual codes', (name, text, hex) => {
  expect(encodingNamed(name).encode(text).toString('hex')).toBe(hex);
  expect(encodingNamed(name).decode(Buffer.from(hex, 'hex'))).toBe(text);
});

test('a page that is read as a larger one is not written as that', () => {
  const settings = { format: 'csv', encoding: 'iso-8859-9' };
  const { values, faults } = readMessage(settings, Buffer.from('a\n\x80\xf0\n\x80,\x80\n', 'latin1'));
  expect([values, faults[0].content.toString('latin1')]).toEqual([[{ a: '€ğ' }], 'a\n\x80,\x80\n']);
  expect(() => encodingNamed('iso-8859-9').encode('€')).toThrow('the encoding iso-8859-9 has no character "€"');
});

test.each([
  ['windows-949', '8141'],
  ['big5-hkscs', '8859'],
])('%s does not read %s as another character', (name, hex) => {
  const message = Buffer.from(`22${hex}22`, 'hex');
  for (const chunks of [message, chunksOf(message, 1)]) {
    expect(readMessage({ format: 'json', encoding: name }, chunks).values.join()).toMatch(/^[갂À]?$/);
  }
});

describe('against the iconv program', () => {
  // Editions of a page differ in the unassigned codes that they let pass as control or private characters.
  const characters = Array.from({ length: 0xfffe }, (_, code) => String.fromCharCode(code)).filter(
    (character) => !/[\n\x80-\x9f\p{Cs}\p{Co}]/u.test(character),
  );
  /** What iconv makes of each piece, as bytes in a string. It is empty where iconv has nothing for it. */
  function iconv(from, to, pieces) {
    const input = Buffer.from(pieces.join('\n'), from === 'utf-8' ? 'utf8' : 'latin1');
    const { stdout } = spawnSync('iconv', ['-c', '-f', from, '-t', to], { input, maxBuffer: 1e7 });
    return stdout.toString(to === 'utf-8' ? 'utf8' : 'latin1').split('\n');
  }
  const alike = (prefix, ...names) => names.map((name) => [prefix + name, prefix + name, '']);

  // The last column has what iconv writes as another character, or knows from another edition of the page.
  test.each([
    ...alike('iso-8859-', 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15),
    ...alike('windows-', 874, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257),
    ...alike('', 'ascii', 'tis-620', 'ibm866', 'koi8-r', 'koi8-u', 'gbk', 'gb18030', 'big5'),
    ['windows-1258', 'windows-1258', '\u0340\u0341'],
    ['macintosh', 'macintosh', 'Δ'],
    ['shift_jis', 'cp932', '¥‾—'],
    // ～ is what the common code A1C1 is read as, so it is written as that again.
    ['euc-jp', 'euc-jp', '¥‾～'],
    ['euc-kr', 'euc-kr', '®₩€㉾'],
  ])('%s has the codes of %s', (name, theirs, exempt) => {
    const { encode, decode, multiByte } = encodingNamed(name);
    const codes = iconv('utf-8', theirs, characters);
    // A single-byte page spells some letters with a combining mark, which is another text.
    const known = characters.flatMap((character, at) =>
      codes[at] && (multiByte || codes[at].length === 1) && !exempt.includes(character) ? [[character, codes[at]]] : [],
    );
    expect(known.length).toBeGreaterThan(120);
    expect(known.filter(([character, code]) => encode(character).toString('latin1') !== code)).toEqual([]);

    // Windows reads six Japanese codes as the full-width forms of what the standard names.
    const meant = iconv(
      theirs === 'euc-jp' ? 'euc-jp-ms' : theirs,
      'utf-8',
      known.map(([, code]) => code),
    );
    const misread = known.filter(
      ([character, code], at) => ![character, meant[at]].includes(decode(Buffer.from(code, 'latin1'))),
    );
    expect(misread).toEqual([]);
  });
});
