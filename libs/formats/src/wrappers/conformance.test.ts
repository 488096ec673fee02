import { buffer } from 'node:stream/consumers';
import { MessageError } from '#core';
import { wrapper as example } from '../../../../testing/example-parts/wrapper';
import { chunksOf } from '../testing/conformance';
import { wrappers } from './registry';
import { unwrapped } from './unwrap';

const content = Buffer.from(Array.from({ length: 40_000 }, (_, index) => index * 7919).join());

describe.each([...wrappers, example])('the wrapper $name', (wrapper) => {
  const wrap = (chunks) => buffer(wrapper.wrap(chunks, { name: 'a.txt', timeMs: Date.UTC(2030, 0) }));
  const unwrap = (chunks, maxExpandedBytes = Infinity) => buffer(unwrapped({ chunks, wrapper, maxExpandedBytes }));

  test.each([content, Buffer.alloc(0)])('gives back what it has wrapped, however either is cut', async (bytes) => {
    expect((await unwrap(chunksOf(await wrap(chunksOf(bytes, 333)), 77))).equals(bytes)).toBe(true);
  });

  test('says truly whether its output is repeatable', async () => {
    expect((await wrap([content])).equals(await wrap(chunksOf(content, 333)))).toBe(wrapper.isRepeatable);
  });

  test('recognizes its own output, and not plain text', async () => {
    expect(
      [await wrap([content]), content].map((bytes) => wrapper.recognizes(bytes.toString('latin1', 0, 16))),
    ).toEqual([true, false]);
  });

  test('expands up to exactly the limit', async () => {
    const chunks = [await wrap([Buffer.from('abcd')])];
    expect(String(await unwrap(chunks, 4))).toBe('abcd');
    await expect(unwrap(chunks, 3)).rejects.toThrow('more than the limit of 3 bytes');
  });

  test('a cut at any byte is a MessageError', async () => {
    const bytes = await wrap([Buffer.from('some text')]);
    for (let length = 0; length < bytes.length; length++) {
      await expect(unwrap([bytes.subarray(0, length)])).rejects.toBeInstanceOf(MessageError);
    }
    await expect(unwrap([content])).rejects.toThrow(`it is not valid ${wrapper.name}`);
  });

  test.each([wrap, unwrap])('an error of the source passes through unchanged', async (transform) => {
    const failure = new Error('connection lost');
    const start = (await wrap([content])).subarray(0, 100);
    function* source() {
      yield start;
      throw failure;
    }
    await expect(transform(source())).rejects.toBe(failure);
  });
});
