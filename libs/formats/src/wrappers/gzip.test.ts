import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { chunksOf } from '../testing/conformance';
import { gzip } from './gzip';
import { unwrapped } from './unwrap';

test.each(['some text', ''])('writes %j as zlib reads it', async (text) => {
  expect(String(gunzipSync(await buffer(gzip.wrap([Buffer.from(text)]))))).toBe(text);
});

test('joined files are one content', async () => {
  const chunks = chunksOf(Buffer.concat([gzipSync('ab'), gzipSync('cd')]), 1);
  expect(String(await buffer(unwrapped({ chunks, wrapper: gzip, maxExpandedBytes: 4 })))).toBe('abcd');
});
