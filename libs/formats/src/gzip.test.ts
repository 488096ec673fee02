import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { MessageError } from '#core';
import { chunksOf } from './testing/conformance';
import { gunzipped, gzipped } from './gzip';

const content = Buffer.from(Array.from({ length: 40_000 }, (_, index) => index * 7919).join());

test('the same content gives the same bytes, however it is cut', async () => {
  const whole = await buffer(gzipped([content]));
  expect(whole.equals(await buffer(gzipped(chunksOf(content, 333))))).toBe(true);
  expect(gunzipSync(whole).equals(content)).toBe(true);
  expect(gunzipSync(await buffer(gzipped([])))).toHaveLength(0);
});

test('joined members are read, up to exactly the limit', async () => {
  const chunks = chunksOf(Buffer.concat([gzipSync('ab'), gzipSync('cd')]), 1);
  expect(String(await buffer(gunzipped(chunks, 4)))).toBe('abcd');
  await expect(buffer(gunzipped(chunks, 3))).rejects.toThrow('more than the limit of 3 bytes');
});

test('a cut at any byte is a MessageError', async () => {
  const bytes = gzipSync('some text');
  for (let length = 0; length < bytes.length; length++) {
    await expect(buffer(gunzipped([bytes.subarray(0, length)], 100))).rejects.toBeInstanceOf(MessageError);
  }
  await expect(buffer(gunzipped([content], 100))).rejects.toThrow('it is not valid gzip');
});

test.each([gunzipped, gzipped])('an error of the source passes through unchanged', async (transform) => {
  const failure = new Error('connection lost');
  function* source() {
    yield gzipSync(content).subarray(0, 100);
    throw failure;
  }
  await expect(buffer(transform(source(), 1e9))).rejects.toBe(failure);
});
