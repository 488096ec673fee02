import fc from 'fast-check';
import { encodeFrame, Frame } from './frame';

const name = fc.constantFrom('host', 'content-length', 'x-partner', 'constructor', 'set-cookie');
const value = fc.oneof(fc.constantFrom('', 'a', 'b'), fc.string({ unit: 'grapheme' }), fc.array(fc.string()));
const message = fc.record({
  body: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  headers: fc.dictionary(name, value),
});

test('each message of a frame comes back with its own body and headers, and none of its neighbours', () => {
  const property = fc.property(fc.array(message, { minLength: 1 }), (messages) => {
    const bytes = messages.reduce((sum, { body }) => sum + body.length, 0);
    const frame = new Frame(encodeFrame(messages, bytes));
    const read = Array.from({ length: frame.count }, (_, at) => ({ body: frame.body(at), headers: frame.headers(at) }));
    expect(read).toEqual(messages);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('headers that callers repeat are stored once', () => {
  const messages = Array.from({ length: 50 }, () => ({
    body: Buffer.from('{}'),
    headers: { 'user-agent': 'partner' },
  }));
  expect(encodeFrame(messages, 100).toString().split('partner')).toHaveLength(2);
});
