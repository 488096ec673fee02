import fc from 'fast-check';
import { decodeTrace, encodeTrace } from './bulk-trace';

test('a trace of any size comes back as it was, and is left unchanged', () => {
  const numbers = fc.array(fc.nat(1e9), { maxLength: 600, size: 'max' });
  const property = fc.property(numbers, numbers, fc.string({ unit: 'binary' }), (spans, ordinals, value) => {
    const trace = { from: { message: 0, n: 0 }, spans, ordinals, index: [[0, 'order', value]] };
    const before = JSON.stringify(trace);
    expect(JSON.stringify(decodeTrace(encodeTrace(trace)))).toBe(before);
    expect(JSON.stringify(trace)).toBe(before);
  });
  fc.assert(property, { seed: 1 });
});
