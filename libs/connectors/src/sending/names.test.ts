import fc from 'fast-check';
import { delivery } from '../testing/journal';
import { nameFromLatin1, systemPath } from '../folder/raw-names';
import { locationOf } from '../location';
import { candidateName, fillName } from './names';

const check = (property) => fc.assert(property, { seed: 1, numRuns: 300 });
const fill = (template, values) => fillName(template, delivery('a', '', values).names);

test('no value leads outside the folder, hides a file or makes a name too long', () => {
  const piece = fc.constantFrom('/', '.', '..', '\\', '\0', '\n', '\ud800', 'a', '{key}', '€'.repeat(100));
  const value = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(''));
  const template = fc.constantFrom('{key}', '{path}', '{key}{key}/{path}.{ext}', 'out/{filename}');
  check(
    fc.property(template, value, value, fc.nat(2), (text, key, path, turn) => {
      const name = candidateName(fill(text, { key, path, filename: key }), 'owner', turn);
      expect(Buffer.byteLength(name)).toBeLessThan(800);
      for (const part of name.split('/')) {
        expect(part).toMatch(/^[^.\\\p{Cc}\p{Cs}][^\\\p{Cc}\p{Cs}]*$/u);
        expect(Buffer.byteLength(part)).toBeLessThanOrEqual(255);
      }
      if (text === '{key}') expect(name).not.toContain('/');
    }),
  );
});

test('long names stay apart, and a suffix keeps the extension', () => {
  const [one, two] = ['1', '2'].map((end) => fill('{key}.{ext}', { key: 'k'.repeat(300) + end }));
  expect(one).not.toBe(two);
  expect(one).toMatch(/\.txt$/);
  expect(candidateName('a.b/c.csv.gz', 'owner', 1)).toMatch(/^a\.b\/c-\w{12}\.csv\.gz$/);
});

test.each([
  ['PAY{seq:4}', '0000000007', 'PAY0007'],
  ['PAY{seq:4}', '0000012345', 'PAY12345'],
  ['{seq:1}-{seq:12}', '0000000100', '100-000000000100'],
])('%s with the number %s is %s', (template, seq, name) => expect(fill(template, { seq })).toBe(name));

test.each([
  ['yyyyMMdd_HHmmssSSS', undefined, '2026-12-31T23:04:05.006Z', '20261231_230405006'],
  ['yyyy/MM/ddTHH:mm', 'Europe/Berlin', '2026-12-31T23:04:05Z', '2027/01/01T00:04'],
  ["ddMMMyy'at'HH", 'Europe/Berlin', '2027-07-01T10:00:00Z', '01Jul27at12'],
  ['yyDDD.HHmm', 'America/St_Johns', '2029-01-01T00:00:00Z', '28366.2030'],
  ['DDD.HHmm', 'UTC', '2029-01-01T00:00:00Z', '001.0000'],
])('{time:%s} in %s at %s is %s', (pattern, timezone, time, name) => {
  const { names } = delivery('a', '', { timeMs: Date.parse(time) });
  expect(fillName(`{time:${pattern}}`, names, { timezone })).toBe(name);
});

test('any bytes of a name lead back to themselves', () => {
  const bytes = fc.oneof(fc.uint8Array(), fc.constant(Buffer.from('\uEF80\uFFFD')), fc.string({ unit: 'binary' }));
  check(
    fc.property(
      bytes.map((one) => Buffer.from(one)),
      (name) => Buffer.from(systemPath(nameFromLatin1(name.toString('latin1')))).equals(name),
    ),
  );
});

test.each([
  [{ kind: 'folder', path: '/in/' }, '/in'],
  [{ kind: 'sftp', host: 'Host', port: 22, user: 'u', password: 'secret', path: '/in//a/' }, 'sftp://u@host:22/in/a'],
  [{ kind: 'sftp', host: 'host', port: 22, user: 'u', path: './in' }, 'sftp://u@host:22/~/in'],
  [{ kind: 's3', bucket: 'b', prefix: '' }, 's3://b'],
  [{ kind: 's3', bucket: 'b', prefix: 'in/', endpoint: 'http://u:secret@127.0.0.1:9000' }, 's3://127.0.0.1:9000/b/in'],
])('the location of %j', (place, location) => expect(locationOf(place)).toBe(location));
