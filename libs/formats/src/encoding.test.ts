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
