import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { whole } from '#core';
import { Gpg } from '../../../../../testing/gpg';
import { chunksOf } from '../../testing/conformance';
import { bunzipped } from './bzip2';

const gpg = new Gpg();
afterAll(() => gpg.stop());

/** Gives a bzip2 stream and what it holds, which is `content` in a literal packet. */
function stored(content, level = 9) {
  const packet = gpg.run('--store -z 0', content);
  const compressed = gpg.run(`--store --no-literal --compress-algo bzip2 --bzip2-compress-level ${level}`, packet);
  return { packet, stream: compressed.subarray(2) };
}
const noise = (outputLength) => createHash('shake128', { outputLength }).digest();
const expand = (stream) => whole(bunzipped(Readable.from(chunksOf(stream, 7001))));
const runs = Buffer.concat(Array.from({ length: 600 }, (_, length) => Buffer.alloc(length, length % 7)));

test.each([
  ['runs of every length', runs, 9],
  ['one text repeated', Buffer.alloc(250_000, 'ab'), 1],
  ['full blocks that cannot be compressed', noise(1_900_000), 9],
])('expands %s', async (_, content, level) => {
  const { packet, stream } = stored(content, level);
  expect((await expand(stream)).equals(packet)).toBe(true);
});

test('joined streams are one', async () => {
  const [a, b] = [stored('a'), stored('b')];
  expect(await expand(Buffer.concat([a.stream, b.stream]))).toEqual(Buffer.concat([a.packet, b.packet]));
});

test('a block of 10 MB is expanded only as far as it is taken', async () => {
  const stream = Buffer.from(
    '425a68393141592653591b9618ee0132604010c00000080008200040529a0cc6aa4451b04548aee0a228f1772453850901b9618ee0',
    'hex',
  );
  const chunks = bunzipped(Readable.from([stream]));
  const { value } = await chunks.next();
  expect(value.buffer.byteLength).toBeLessThan(100_000);
  expect(value.length + (await whole(chunks)).length).toBeGreaterThanOrEqual(10_000_000);
});

test('a cut is refused, and an altered bit never changes the content', async () => {
  const { packet, stream } = stored('id,name\n1,Müller\n2,aaaaaaaaaa\n', 1);
  for (let at = 0; at < stream.length; at++) {
    await expect(expand(stream.subarray(0, at))).rejects.toThrow(/^bzip2 data has/);
    const altered = Buffer.from(stream);
    altered[at] ^= 1 << (at % 8);
    const outcome = await expand(altered).then(
      (bytes) => (bytes.equals(packet) ? 'the same' : 'changed'),
      ({ message }) => message,
    );
    expect(outcome).toMatch(/^bzip2 data has|^the same$/);
  }
});
