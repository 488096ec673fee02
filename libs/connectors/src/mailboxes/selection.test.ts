import fc from 'fast-check';
import { Selection } from './selection';

test.each([
  ['ORDERS_*.csv', false, 'ORDERS_'],
  ['Aufträge.2027-??.csv', false, 'Aufträge.2027-'],
  ['*.csv', false, ''],
  ['a*|b*', false, ''],
  ['orders/new/**', true, 'orders/new'],
  ['ORDERS_*.csv', true, ''],
  ['orders/*', false, ''],
  [undefined, false, ''],
])('the paths for %s, with recursive %s, begin with "%s"', (match, recursive, start) => {
  expect(new Selection({ match, recursive }).start).toBe(start);
});

test('no path that is taken begins otherwise', () => {
  const textOf = (parts, maxLength) =>
    fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((list) => list.join(''));
  const globs = textOf([...'aab./*?+!@|^$\\ -', '**', '{a,}', '{0,1}', '(a)', '[ab]', '(b|)'], 4);
  const paths = fc.array(textOf([...'aab.- '], 3), { minLength: 1, maxLength: 2 }).map((names) => names.join('/'));
  let taken = 0;
  const holds = (match, recursive, candidates) => {
    const selection = new Selection({ match, recursive });
    const wanted = candidates.filter((path) => (recursive || !path.includes('/')) && selection.takes(path));
    if (selection.start) taken += wanted.length;
    expect(wanted.filter((path) => !path.startsWith(selection.start))).toEqual([]);
  };
  fc.assert(fc.property(globs, fc.boolean(), fc.array(paths, { minLength: 60, maxLength: 60 }), holds), {
    seed: 1,
    numRuns: 3000,
  });
  expect(taken).toBeGreaterThan(300);
});
