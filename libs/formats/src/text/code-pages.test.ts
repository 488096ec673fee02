import { execFileSync } from 'node:child_process';
import { ItemError } from '#core';
import { CODE_PAGE_NAMES, codePage, isCodePage } from './code-pages';
import { encodingNamed } from './encoding';

const allBytes = Buffer.from([...Array(256).keys()]);

const iconv = (name) => [...execFileSync('iconv', ['-f', name, '-t', 'utf-8'], { input: allBytes }).toString()];

/** Where glibc's table differs from its own page with the euro sign, or from the characters of Latin-2. */
const CORRECTED = { ibm278: { 0x71: '\\', 0xe0: 'É' }, ibm285: { 0xa1: '¯' }, ibm870: { 0xb0: '˙' } };

test.each(CODE_PAGE_NAMES)('%s agrees with iconv on every byte', (name) => {
  const text = Object.assign(iconv(name), CORRECTED[name]).join('');
  expect(codePage(name).decode(allBytes)).toBe(text);
  expect(codePage(name).encode(text)).toEqual(allBytes);
  expect(codePage(name).encode(allBytes.toString('latin1', 0, 128))).toHaveLength(128);
});

test.each([
  ['ibm278', 'ibm1143'],
  ['ibm285', 'ibm1146'],
])("%s is iconv's %s but for the euro sign", (name, withEuro) => {
  expect(codePage(name).decode(allBytes)).toBe(iconv(withEuro).join('').replace('€', '¤'));
});

test('a Danish name', () => {
  expect(codePage('cp277').decode(Buffer.from('e27cd9c5d5405be2', 'hex'))).toBe('SØREN ÅS');
});

test.each(['ibm037', 'cp037', 'IBM-037', 'IBM37', 'ccsid 37', 'IBM00037'])('%s names page 37', (name) => {
  expect(codePage(name)).toBe(codePage('ibm037'));
  expect(encodingNamed(name).name).toBe('ibm037');
});

test.each(['utf-8', 'cp1252', 'ibm', '37', 'ibm850'])('%s is no EBCDIC page', (name) => {
  expect(isCodePage(name)).toBe(false);
});

test('a missing character is named', () => {
  expect(() => codePage('cp037').encode('5 €')).toThrow(ItemError);
  expect(() => codePage('cp037').encode('5 €')).toThrow('the encoding ibm037 has no character "€" (U+20AC)');
  expect(() => codePage('cp1140').encode('😀')).toThrow('U+1F600');
});
