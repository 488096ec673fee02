import fc from 'fast-check';
import { readMessage } from '../testing/conformance';

const read = (message, settings = {}) => {
  const { values, faults, error } = readMessage({ format: 'csv', ...settings }, message);
  return error ?? [...values.map(Object.values), ...faults.map((fault) => fault.error)];
};

test.each(['price', 'price, EUR'])('a comma in the title does not split the decimals under %j', (heading) => {
  const message = `Price list, January\nsku;name;${heading}\nA1;Bolt;1,50\nB2;Nut;0,75\n`;
  expect(readMessage({ format: 'csv' }, message).values).toEqual([
    { sku: 'A1', name: 'Bolt', [heading]: '1,50' },
    { sku: 'B2', name: 'Nut', [heading]: '0,75' },
  ]);
});

test('no preamble with other delimiters changes the rows', () => {
  const lines = [
    'Price list# January',
    'Prices#January',
    'ACME # Sales # 2026',
    'Customer#ACME',
    'Currency#EUR',
    'Date#2026-01-05',
    'Prices',
    '',
  ];
  const cell = fc.constantFrom('Bolt', 'Smith, John', 'a; b', '1,50', '1.234,50', '7');
  const delimiters = fc.shuffledSubarray([...',;\t|'], { minLength: 2, maxLength: 2 });
  const property = fc.property(
    delimiters,
    fc.array(fc.constantFrom(...lines), { minLength: 1, maxLength: 6 }),
    fc.array(fc.tuple(fc.constantFrom('A1', 'B2'), cell, fc.constantFrom('1,50', '0,75', '12')), {
      minLength: 1,
      maxLength: 70,
    }),
    fc.subarray([0, 1]),
    ([own, other], preamble, all, kept) => {
      const columns = (row) => [...(kept.length > 0 ? kept : [0]), 2].map((index) => row[index]);
      const rows = all.map(columns);
      const quoted = (text) => (text.includes(own) ? `"${text}"` : text);
      const table = [columns(['sku', 'name', 'price']), ...rows].map((row) => row.map(quoted).join(own));
      expect(read([...preamble.map((line) => line.replaceAll('#', other)), ...table].join('\n'))).toEqual(rows);
    },
  );
  fc.assert(property, { seed: 13, numRuns: 2000 });
});

test.each([
  [
    'sku;price, EUR\nA1;1,50\nB2;0,75',
    [
      ['A1', '1,50'],
      ['B2', '0,75'],
    ],
  ],
  ['name, first;price, EUR\nLee, Ann;1,50', [['Lee, Ann', '1,50']]],
  [
    'Tags, January\nsku;tags\nA1;x,y\nB2;u,v',
    [
      ['A1', 'x,y'],
      ['B2', 'u,v'],
    ],
  ],
  [
    'name,tags\nAnn,x;y;z\nBob,u;v;w\nCy,r;s;t',
    [
      ['Ann', 'x;y;z'],
      ['Bob', 'u;v;w'],
      ['Cy', 'r;s;t'],
    ],
  ],
  [
    'order,items\n1001,17;18\n1002,19;20',
    [
      ['1001', '17;18'],
      ['1002', '19;20'],
    ],
  ],
  [
    'id | tags | n\nA | x,y | p\nB | u,v | q',
    [
      ['A', 'x,y', 'p'],
      ['B', 'u,v', 'q'],
    ],
  ],
  ['Customer;ACME\nsku,name,sizes\nA1,Pin,19;20', [['A1', 'Pin', '19;20']]],
  ['size, mm\tnote\n1,5\t"a,b\nc,d"', [['1,5', 'a,b\nc,d']]],
])('the table in %j is found', (message, rows) => {
  expect(read(message, { trim: true })).toEqual(rows);
});

test('a table is not taken for the preamble of its footer', () => {
  const footer = [expect.stringContaining('line 5 has 1 cell'), expect.stringContaining('line 6 has 1 cell')];
  expect(read('a,n\nx,1\ny,2\nz,3\nExported;by\nJanuary;Ann')).toEqual([['x', '1'], ['y', '2'], ['z', '3'], ...footer]);
});

test('without a header, the title fails alone', () => {
  expect(read('Prices, January\nA1;Bolt;1,50\nB2;Nut;0,75', { header: false })).toEqual([
    ['A1', 'Bolt', '1,50'],
    ['B2', 'Nut', '0,75'],
    expect.stringContaining('line 1 has 1 cell'),
  ]);
});

test.each([
  'Staff, January\nname, first;city\nLee, Ann;Leeds\nDoe, Jo;York',
  'Prices, January\nsku;01.2026\nA1;1,50\nB2;0,75',
  'a,n\nx,1\ny,2\nz,3\nb;m\nu;4',
])('%j is not guessed at', (message) => {
  expect(read(message)).toBe('its cells could be separated by "," or by ";"; set "delimiter"');
});
