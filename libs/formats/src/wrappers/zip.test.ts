import { readdirSync, readlinkSync } from 'node:fs';
import os from 'node:os';
import { buffer, text } from 'node:stream/consumers';
import { unzipped, zipOf } from '../../../../testing/zip';
import { PieceReader, readPieces } from '../reading-loop';
import { chunksOf, readerFor } from '../testing/conformance';
import { wrapperOfFile } from './lookup';
import { membersOf } from './unwrap';
import { zip } from './zip';

const packed = (archive, more) => ({ chunks: chunksOf(archive, 999), wrapper: zip, maxExpandedBytes: 1e6, ...more });

async function contents(archive, more?) {
  const found = [];
  for await (const { name, chunks } of membersOf(packed(archive, more))) found.push([name, await text(chunks)]);
  return found;
}

const replaced = (bytes, from, to) => Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');
const LONG = 'id,n\n' + '1,2\n'.repeat(50_000);
const FILES = { 'b.csv': LONG, 'März/a.CSV': 'x\n', 'empty.txt': '' };

test.each([[[]], [['-0']], [['-fz']], [['-']]])('reads what zip %j makes, in its order', async (options) => {
  expect(await contents(zipOf(FILES, ...options))).toEqual(Object.entries(FILES));
});

test.each([
  ['*.csv', ['b.csv', 'März/a.CSV']],
  ['*/*.csv', ['März/a.CSV']],
  ['{b,empty}.*', ['b.csv', 'empty.txt']],
])('members %s chooses %j', async (members, names) => {
  expect((await contents(zipOf(FILES), { members })).map(([name]) => name)).toEqual(names);
});

test('folders, links and what macOS and Windows add are left out', async () => {
  const extras = { '__MACOSX/d/._a.csv': '?', 'd/._a.csv': '?', 'd/.DS_Store': '?', 'Thumbs.db': '?' };
  const archive = zipOf({ 'd/': '', 'd/a.csv': 'a', 'b.csv': { linkTo: 'd/a.csv' }, ...extras });
  expect(await contents(archive)).toEqual([['d/a.csv', 'a']]);
});

test.each([
  ['../../a', 'a'],
  ['/etc/ab', 'etc/ab'],
  ['C:\\d\\ab', 'd/ab'],
  ['a/../\nb', 'a/_b'],
])('the name %j becomes %s', async (name, safe) => {
  expect(await contents(replaced(zipOf({ XXXXXXX: 'text' }), 'XXXXXXX', name))).toEqual([[safe, 'text']]);
});

const stored = zipOf({ 'a.csv': 'id\nsound\n' }, '-0');
function listing(archive, offset, value) {
  const copy = Buffer.from(archive);
  copy.writeUInt32LE(value, copy.indexOf('PK\x01\x02') + offset);
  return copy;
}
function crowded() {
  const copy = zipOf({ a: '' }, '-fz');
  copy.writeUInt32LE(100_001, copy.indexOf('PK\x06\x06') + 32);
  return copy;
}

test.each(
  [
    ['member "a.csv": it is damaged: its CRC does not match', () => replaced(stored, 'sound', 'wrong')],
    ['member "a.csv": it is damaged: its size', () => listing(zipOf({ 'a.csv': LONG }), 24, 10)],
    ['member "a.csv": it is encrypted with a password', () => zipOf({ 'a.csv': 'a' }, '-P', 'pass')],
    ['member "a.csv": it is compressed with Deflate64', () => listing(stored, 10, 9)],
    ['the zip archive is empty', () => Buffer.from('PK\x05\x06'.padEnd(22, '\0'))],
    ['the zip archive is empty', () => zipOf({ 'd/': '' })],
    ['no member of the zip archive matches "*.xml"; its first is "a.csv"', () => stored, { members: '*.xml' }],
    ['it is an Office file', () => zipOf({ '[Content_Types].xml': '', '_rels/.rels': '' }, '-nw')],
    ['more than the limit of 100,000 members', crowded],
    ['it expands to more than the limit', () => zipOf({ a: LONG, b: LONG }), { maxExpandedBytes: 300_000 }],
  ].map(([cause, make, more = {}]) => [cause, make, more]),
)('refuses: %s', async (cause, make, more) => {
  await expect(contents(make(), more)).rejects.toThrow(cause);
});

test('a member that is left unread is still checked', async () => {
  const members = membersOf(packed(replaced(stored, 'sound', 'wrong')))[Symbol.asyncIterator]();
  await members.next();
  await expect(members.next()).rejects.toThrow('CRC');
});

test('a fault names its member, and damage is the cause of content that cannot be read', async () => {
  const faults = [];
  const read = (format, archive) => {
    const reader = new PieceReader(readerFor({ format }), { item() {}, fault: (error) => faults.push(error) });
    return readPieces(packed(archive), (piece) => reader.read(piece));
  };
  await read('ndjson', zipOf({ a: '1\n', b: '2\n?\n' }));
  expect(faults).toEqual([expect.stringMatching(/^member "b": line 2 /)]);
  await expect(read('json', zipOf({ a: '[1]', b: '[2' }))).rejects.toThrow(/^member "b": the JSON is cut short/);
  const archive = zipOf({ a: `<a>${'<b/>'.repeat(9000)}</a>` }, '-0');
  await expect(read('xml', replaced(archive, '<a><b/>', '<a></b>'))).rejects.toThrow('CRC');
});

(process.platform === 'linux' ? test : test.skip)(
  'its temporary file has no name, and is closed after an early end',
  async () => {
    const allOpen = () =>
      readdirSync('/proc/self/fd', { withFileTypes: true }).flatMap(({ name }) => {
        try {
          return readlinkSync(`/proc/self/fd/${name}`).match(/millrace-[\w-]{36}.*/) ?? [];
        } catch {
          return [];
        }
      });
    // Other test files have run in this process, and those that play a crash leave their files open.
    const before = allOpen();
    const open = () => allOpen().filter((file) => !before.includes(file));
    const members = membersOf(packed(stored))[Symbol.asyncIterator]();
    await members.next();
    expect(open()).toEqual([expect.stringMatching(/ \(deleted\)$/)]);
    await members.return();
    expect(open()).toEqual([]);
  },
);

test.each([LONG, ''])('unzip reads what is written (%#)', async (content) => {
  const archive = await buffer(zip.wrap([Buffer.from(content)], { name: 'c:pay.csv', timeMs: Date.UTC(2030, 0, 2) }));
  expect(unzipped(archive)).toEqual({ 'c_pay.csv': content });
});

test.each([
  [{ format: 'csv' }, 'a.ZIP', 'zip'],
  [{ format: 'csv' }, 'a.xlsx', undefined],
  [{ format: 'raw' }, 'a.zip', undefined],
  [{ format: 'csv', compress: 'none' }, 'a.zip', undefined],
  [{ format: 'csv', pgp: {} }, 'a.csv.zip.gpg', 'zip.pgp'],
  [{ format: 'csv', pgp: {} }, 'a.csv.gz.ASC', 'gz.pgp'],
  [{ format: 'csv', pgp: {} }, 'a.csv', 'pgp'],
])('with %j, %s is in %s', (read, name, extension) => {
  expect(wrapperOfFile(read, name)?.extension).toBe(extension);
});

test('an archive past maxArchiveBytes is refused before the rest of it is read', async () => {
  function* endless() {
    for (;;) yield Buffer.alloc(2 ** 20);
  }
  const archive = zipOf({ 'a.csv': 'a' });
  expect(await contents(archive, { maxArchiveBytes: archive.length })).toEqual([['a.csv', 'a']]);
  await expect(contents(archive, { chunks: endless(), maxArchiveBytes: 2 ** 21 })).rejects.toThrow(
    /larger than the limit of 2 MiB; raise "maxArchiveBytes"/,
  );
});

test('a temporary folder that cannot take the archive is named as the cause', async () => {
  const archive = zipOf({ 'a.csv': 'a' });
  const tmpdir = jest.spyOn(os, 'tmpdir').mockReturnValue('/no/such/folder');
  try {
    await expect(contents(archive)).rejects.toThrow(/^it cannot be kept in \/no\/such\/folder .*TMPDIR/);
  } finally {
    tmpdir.mockRestore();
  }
});
