import fc from 'fast-check';
import picomatch from 'picomatch';
import { commonText } from './common-text';

const PIECES = 'a b . / * * ? ** **/ [ab] [^a] {a,b.} {,a} @(a|bb) +(a) *(ab) ?(b) !(a) !(*.b)'.split(' ');
const glob = fc
  .tuple(fc.constantFrom('', '', '', '!'), fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 4 }))
  .map(([sign, pieces]) => picomatch.makeRe(sign + pieces.join(''), { flags: 's' }));

test('finds a shortest text that two globs match, as trying every short text does', () => {
  const texts = [''];
  for (const text of texts) if (text.length < 5) texts.push(...[...'abx./'].map((character) => text + character));
  const verdicts = new Set();
  fc.assert(
    fc.property(glob, glob, (a, b) => {
      const both = (text) => a.test(text) && b.test(text);
      const found = commonText([[a], [b]]);
      const tried = texts.find(both);
      verdicts.add(found === null);
      if (tried !== undefined) expect(found).toHaveLength(tried.length);
      if (found !== null) expect([typeof found, both(found)]).toEqual(['string', true]);
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(verdicts.size).toBe(2);
});

test('each part of a pattern has a start of its own', () => {
  expect(commonText([[/^a\//, /^(?:^b|c)/], [/.*[^c]/]])).toBe('a/b');
});

test.each([
  ['a backreference', /(a)\1/, /a+/],
  ['too many states', new RegExp(`.*a${'.'.repeat(40)}`), new RegExp(`.*b${'.'.repeat(40)}`)],
])('leaves it undecided for %s', (_, a, b) => {
  expect(commonText([[a], [b]])).toBeUndefined();
});
