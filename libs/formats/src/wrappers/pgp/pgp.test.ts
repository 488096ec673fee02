import { randomBytes } from 'node:crypto';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { deflateRawSync, gzipSync } from 'node:zlib';
import { MessageError, UnavailableError } from '#core';
import { Gpg } from '../../../../../testing/gpg';
import { unzipped, zipOf } from '../../../../../testing/zip';
import { CompletenessCheck } from '../../detection/completeness';
import { chunksOf } from '../../testing/conformance';
import { packerOf, wrapperOfFile } from '../lookup';
import { membersOf, unwrapped } from '../unwrap';
import { keyProblems } from './keys';

const gpg = new Gpg();
afterAll(() => gpg.stop());

const PASSPHRASE = 'open-sesame';
const us = gpg.makeKey('us', { passphrase: PASSPHRASE });
const bank = gpg.makeKey('bank');
const other = gpg.makeKey('other');
const old = gpg.makeKey('old', { expired: true });
const READ = { key: [us.private], passphrase: [PASSPHRASE], signedBy: [bank.public] };
const TEXT = Buffer.from('id,name\n1,Müller\n');
const FROM_BANK = '-se -u bank@ -r us@';

function packed(chunks, { pgp = READ, name = 'a', ...more } = {}) {
  return { chunks, wrapper: wrapperOfFile({ format: 'csv', pgp, ...more }, name), maxExpandedBytes: 1e9, ...more };
}
const read = (message, settings?) => buffer(unwrapped(packed([message], settings)));
const write = (content, pgp, compress?) =>
  buffer(packerOf({ format: 'csv', pgp, compress }).wrap([content], { name: 'a.csv', timeMs: 0 }));

describe('reading', () => {
  const large = Buffer.from(randomBytes(200_000).toString('hex'));

  test.each([
    '-z 0',
    '--armor',
    '--compress-algo zip',
    '--compress-algo bzip2',
    '--throw-keyids',
    '-r other@ -u other@',
  ])('what gpg makes with %s', async (options) => {
    const chunks = chunksOf(gpg.run(`${FROM_BANK} ${options}`, large), 7001);
    expect((await buffer(unwrapped(packed(chunks)))).equals(large)).toBe(true);
  });

  test('bzip2, no content, armor from Windows, and a signature alone', async () => {
    expect(await read(gpg.run(`${FROM_BANK} --compress-algo bzip2`, TEXT))).toEqual(TEXT);
    expect(await read(gpg.run(FROM_BANK, ''))).toHaveLength(0);
    const armored = String(gpg.run(`${FROM_BANK} -a`, TEXT)).replaceAll('\n', '\r\n');
    expect(await read(Buffer.from(`\ufeff${armored}`))).toEqual(TEXT);
    expect(await read(gpg.run('-s -u bank@', TEXT), { pgp: { signedBy: READ.signedBy } })).toEqual(TEXT);
  });

  test('any key of a list serves, also an expired one, and one of several in a file', async () => {
    const both = join(gpg.home, 'both.asc');
    writeFileSync(both, readFileSync(other.public) + readFileSync(bank.public));
    const pgp = { key: [old.private, us.private], passphrase: ['another', PASSPHRASE], signedBy: [both] };
    for (const options of [FROM_BANK, '-se -u other@ -r us@'])
      expect(await read(gpg.run(options, TEXT), { pgp })).toEqual(TEXT);
    const past = gpg.run('--faked-system-time 20200101T120000 -se -u old@ -r old@', TEXT);
    expect(await read(past, { pgp: { key: [old.private], signedBy: [old.public] } })).toEqual(TEXT);
  });

  test('it is decrypted and then unpacked, and raw content has the name within', async () => {
    const zipped = gpg.run(FROM_BANK, zipOf({ 'a.txt': '?', 'b.csv': TEXT }));
    expect(await read(zipped, { name: 'a.zip.pgp', members: '*.csv' })).toEqual(TEXT);
    const settings = { format: 'raw', compress: 'gzip', name: 'in/a.csv.gz.gpg' };
    const names = [];
    for await (const { name } of membersOf(packed([gpg.run(FROM_BANK, gzipSync(TEXT))], settings))) names.push(name);
    expect(names).toEqual(['a.csv']);
  });

  const twice = (bytes) => Buffer.concat([bytes, bytes]);
  const forged = () =>
    Buffer.from(gpg.run('-s -z 0 -u bank@', TEXT).toString('latin1').replace('1,M', '2,M'), 'latin1');
  const encrypt = (packets) => gpg.run('-e -z 0 --no-literal -r us@', packets);
  /** A compressed packet that holds a marker packet of 40 MB, which the library would keep in memory. */
  const bomb = () =>
    Buffer.concat([Buffer.of(0xa3, 1), deflateRawSync(Buffer.alloc(40e6).fill(0xab, 0, 1), { level: 1 })]);
  /** The same with 10 MB, in bzip2. */
  const BZIP2_BOMB = Buffer.from(
    'a303425a68393141592653591b9618ee0132604010c00000080008200040529a0cc6aa4451b04548aee0a228f1772453850901b9618ee0',
    'hex',
  );
  const compressed = (packets) => Buffer.concat([Buffer.of(0xa3, 1), deflateRawSync(packets)]);

  test.each([
    [/^it is not a PGP message/, () => TEXT],
    [/^it is not a PGP message/, () => Buffer.alloc(0)],
    [/^it is not signed/, () => gpg.run('-e -r us@', TEXT)],
    [/^it is not encrypted/, () => gpg.run('-s -u bank@', TEXT)],
    [/^it is signed by key \w{16}, which is not in pgp.signedBy/, () => gpg.run('-se -u other@ -r us@', TEXT)],
    [/^it is encrypted to key \w{16}, which is not in pgp.key/, () => gpg.run('-se -u bank@ -r other@', TEXT)],
    [/^its PGP signature is not valid/, () => encrypt(forged())],
    [/^it is encrypted with a password/, () => gpg.run('-c', TEXT, 'word')],
    [/without integrity protection/, () => gpg.run('-e -r us@ --rfc2440 --cipher-algo AES', TEXT)],
    [/^it is clear-signed/, () => gpg.run('--clearsign -u bank@', TEXT)],
    [/several PGP messages/, () => twice(gpg.run(`${FROM_BANK} -a`, TEXT))],
    [/damaged/, () => twice(gpg.run(FROM_BANK, TEXT))],
    [/damaged/, () => encrypt(Buffer.concat([gpg.run('-s -z 0 -u bank@', TEXT), gpg.run('--store', TEXT)]))],
    [/damaged.*2 ?MiB that is not content/, () => encrypt(bomb())],
    [/damaged.*2 ?MiB that is not content/, () => encrypt(BZIP2_BOMB)],
    [/damaged.*2 ?MiB that is not content/, () => BZIP2_BOMB],
    [/more than 100 packets/, () => encrypt(compressed(Buffer.alloc(1e6, 'fc00', 'hex')))],
    [/more than 100 packets/, () => encrypt(compressed(Buffer.alloc(15e4, 'c40d03000816000000000000000000', 'hex')))],
    [/compressed more than 2 times/, () => encrypt(compressed(compressed(gpg.run('-s -u bank@', TEXT))))],
    // The library stalls at a packet of encrypted data within another.
    [/damaged/, () => encrypt(Buffer.concat([Buffer.of(0xd2, 50), Buffer.alloc(50, 1)]))],
  ])('refuses with %s (%#)', async (cause, make) => {
    await expect(read(make())).rejects.toThrow(cause);
  });

  test('the signature is checked though gzip ends before the content does', async () => {
    const padded = Buffer.concat([gzipSync(TEXT), Buffer.alloc(1e6)]);
    await expect(read(gpg.run('-e -r us@', padded), { compress: 'gzip' })).rejects.toThrow('it is not signed');
  });

  test.each(['-z 0', '-z 6', '--compress-algo bzip2'])(
    'an altered byte or a cut is a MessageError, with %s',
    async (options) => {
      const message = gpg.run(`${FROM_BANK} ${options}`, TEXT);
      for (let at = message.length - 1; at >= 0; at -= 37) {
        const altered = Buffer.from(message);
        altered[at] ^= 0x10;
        await expect(read(altered)).rejects.toBeInstanceOf(MessageError);
        await expect(read(message.subarray(0, at))).rejects.toBeInstanceOf(MessageError);
      }
    },
  );

  test('expansion is bounded, and an error of the source passes through', async () => {
    const message = gpg.run(FROM_BANK, large);
    await expect(read(message, { maxExpandedBytes: 1000 })).rejects.toThrow('more than the limit');
    const failure = new Error('connection lost');
    function* source() {
      yield message.subarray(0, 500);
      throw failure;
    }
    await expect(buffer(unwrapped(packed(source())))).rejects.toBe(failure);
  });

  test('a file looks whole at its end only, without keys', async () => {
    const check = new CompletenessCheck({ format: 'raw', pgp: { key: ['missing'] } });
    const looksWhole = (bytes) =>
      check.isEvident('a', {
        sizeBytes: bytes.length,
        read: (at, size) => chunksOf(bytes.subarray(at, at + size), 97),
      });
    for (const message of [gpg.run(FROM_BANK, TEXT), gpg.run(`${FROM_BANK} -z 0`, large.subarray(0, 9000))]) {
      const sizes = [];
      for (let size = message.length; size > 0; size -= message.length > 999 ? 41 : 1)
        if (await looksWhole(message.subarray(0, size))) sizes.push(size);
      expect(sizes).toEqual([message.length]);
    }
  });
});

describe('writing', () => {
  const WRITE = { to: [bank.public], signWith: [us.private], passphrase: [PASSPHRASE] };
  function openedByGpg(message) {
    const status = join(gpg.home, 'status');
    const content = gpg.run(`--status-file ${status} -d`, message);
    return { content, status: readFileSync(status, 'utf8') };
  }

  test.each([false, true])('gpg decrypts and verifies it, with armor %s', async (armor) => {
    for (const given of [randomBytes(600_000), Buffer.alloc(0)]) {
      const message = await write(given, { ...WRITE, armor });
      const { content, status } = openedByGpg(message);
      expect([String(message).startsWith('-----BEGIN PGP MESSAGE'), content.equals(given)]).toEqual([armor, true]);
      expect(status).toMatch(/PLAINTEXT 62 0 a\.csv\n[^]*GOODSIG \w+ us@example.com[^]*GOODMDC/);
    }
  });

  test('it is packed and then encrypted to each key that is valid', async () => {
    const message = await write(TEXT, { to: [old.public, bank.public, other.public] }, 'zip');
    const { content, status } = openedByGpg(message);
    expect([unzipped(content), status.match(/ENC_TO/g).length]).toEqual([{ 'a.csv': String(TEXT) }, 2]);
    await expect(write(TEXT, { to: [old.public] })).rejects.toThrow(/^pgp.to holds key \w{16}, which has expired/);
  });

  test('it may be only signed, but never goes out without keys', async () => {
    const { content, status } = openedByGpg(await write(TEXT, { ...WRITE, to: undefined }));
    expect([content, /GOODSIG/.test(status), /ENC_TO/.test(status)]).toEqual([TEXT, true, false]);
    await expect(write(TEXT, { armor: false })).rejects.toThrow('no longer has write.pgp');
  });
});

describe('keys', () => {
  test.each([
    [READ, []],
    [{ key: [us.private] }, [/^key holds key \w{16}, which needs a passphrase/]],
    [{ signWith: [us.private], passphrase: ['wrong'] }, [/^signWith .* the passphrase is wrong/]],
    [{ key: [us.public] }, [/only the public part/]],
    [{ to: [bank.public, __filename] }, [/^to,1 holds no PGP key/]],
    [{ signedBy: ['/nowhere/a.asc'] }, [/^signedBy names no file/]],
    [{ to: [old.public] }, [/^to .* has expired/]],
    [{ signedBy: [old.public, bank.public] }, [/^warning: signedBy,0 .* has expired/]],
  ])('problems (%#)', async (pgp, expected) => {
    const lines = (await keyProblems(pgp)).map(
      ({ warning, path, message }) => `${warning ? 'warning: ' : ''}${path} ${message}`,
    );
    expect(lines).toEqual(expected.map((line) => expect.stringMatching(line)));
  });

  test('there is a warning before a key expires', async () => {
    const [problem] = await keyProblems({ to: [bank.public] }, Date.now() + 350 * 86_400_000);
    expect(problem).toMatchObject({ warning: true, message: expect.stringContaining('expires within 30 days') });
  });

  test("a missing key is no message's fault, and a file that has changed is read again", async () => {
    const [file, message] = [join(gpg.home, 'changing.asc'), gpg.run('-e -r bank@', TEXT)];
    const settings = { pgp: { key: [file] } };
    await expect(read(message, settings)).rejects.toBeInstanceOf(UnavailableError);
    copyFileSync(other.private, file);
    await expect(read(message, settings)).rejects.toThrow('not in pgp.key');
    copyFileSync(bank.private, file);
    expect(await read(message, settings)).toEqual(TEXT);
  });
});
