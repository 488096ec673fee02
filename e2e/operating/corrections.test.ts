// One installation serves all of these, with a gateway that runs apart from the other roles.

import { closeSync, mkdirSync, openSync, readFileSync, writeSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { encodingNamed } from '#formats';
import { workbookOf } from '../../libs/formats/src/xlsx/testing/workbooks';
import { launchBrowser, openPage } from '../../testing/browser';
import { install } from '../../testing/millrace';
import { startReceiver } from '../../testing/receiver';
import { until } from '../../testing/until';
import { audit } from '../support/audit';

const ISA =
  'ISA*00*          *00*          *ZZ*US             *ZZ*THEM           *260101*1200*U*00401*000000001*0*P*>~';
const x12 = (sets) =>
  `${ISA}GS*PO*US*THEM*20260101*1200*1*X*004010~${sets.join('')}GE*${sets.length}*1~IEA*1*000000001~`;
const edifact = (sets, level = 'UNOC') => `UNB+${level}:3+US+THEM+260101:1200+1'${sets.join('')}UNZ+${sets.length}+1'`;
const xml = (encoding, name) => `<?xml version="1.0" encoding="${encoding}"?>\n<a><name>${name}</name></a>`;
const fields = [
  { name: 'n', type: 'zoned', digits: 2 },
  { name: 'name', width: 8 },
];
const long = 'x'.repeat(300);

/** By format: its settings, a message of some records, and record `n`, which cannot be read if it is `bad`. */
const PIECES = {
  csv: [{}, (rows) => `n,name\n${rows.join('')}`, (n, bad) => `${n},Ann${bad ? ',Lee' : ''}\n`],
  ndjson: [{}, (rows) => rows.join(''), (n, bad) => `{"n":${n}${bad ? '' : '}'}\n`],
  json: [{ maxItemBytes: 200 }, (rows) => `[${rows}]`, (n, bad) => `{"n":${n},"note":"${bad ? long : ''}"}`],
  xml: [
    { path: '/a/b', maxItemBytes: 200 },
    (rows) => `<a>${rows.join('')}</a>`,
    (n, bad) => `<b><n>${n}</n><note>${bad ? long : ''}</note></b>`,
  ],
  fixed: [
    { header: [{ width: 1, equals: 'H' }], fields, trailer: [{ width: 1, equals: 'T' }] },
    (rows) => `H\n${rows.join('')}T\n`,
    (n, bad) => `${bad ? '?' : 0}${n}Ann\n`,
  ],
  x12: [{}, x12, (n, bad) => `ST*850*000${n}~REF*${n}~SE*${bad ? 9 : 3}*000${n}~`],
  edifact: [{}, edifact, (n, bad) => `UNH+${n}+ORDERS:D:96A:UN'RFF+${n}'UNT+${bad ? 9 : 3}+${n}'`],
};

const order = (name) => `UNH+1+ORDERS:D:96A:UN'NAD+BY+++${name}'UNT+3+1'`;
/** By case: its settings, the encoding of a message, and its text for a name. With `fault` in that, it cannot be read. */
const TEXTS = {
  declared: [{ format: 'xml' }, 'iso-8859-1', (name) => xml('ISO-8859-1', name), '<', 'Jürgen €'],
  marked: [{ format: 'xml' }, 'utf-16le', (name) => `\ufeff${xml('UTF-16', name)}`, '<', 'Jürgen'],
  mainframe: [{ format: 'xml' }, 'ibm273', (name) => xml('IBM273', name), '<', 'Jürgen'],
  overridden: [
    { format: 'xml', encoding: 'windows-1252' },
    'windows-1252',
    (name) => xml('UTF-8', name),
    '<',
    'Jürgen €',
  ],
  mismarked: [
    { format: 'csv', encoding: 'windows-1252' },
    'utf-8',
    (name) => `\ufeffn,name\n1,${name}\n`,
    '#',
    'Jürgen €',
  ],
  ebcdic: [{ format: 'fixed', encoding: 'ibm273', fields }, 'ibm273', (name) => `01${name}\n`, '#####', 'Jürgen'],
  latin1: [{ format: 'edifact' }, 'iso-8859-1', (name) => edifact([order(name)]), "'QTY", 'Jürgen'],
  latin2: [{ format: 'edifact' }, 'iso-8859-2', (name) => edifact([order(name)], 'UNOD'), "'QTY", 'Łódź'],
};

let site, gateway, erp;

beforeAll(async () => {
  erp = await startReceiver(({ body }) => (/refuse me/.test(body) ? 422 : 200));
  const route = (name, read, { to = {}, ...rest } = {}) => [
    name,
    {
      from: [{ http: {} }],
      read,
      ...rest,
      to: { out: { write: { format: 'ndjson' }, http: { url: `${erp.url}/${name}` }, ...to } },
    },
  ];
  const header = [
    { width: 1, equals: 'H' },
    { name: 'day', type: 'zoned', digits: 2 },
  ];
  const routes = [
    ...Object.entries(PIECES).map(([format, [settings]]) => route(format, { format, ...settings })),
    ...Object.entries(TEXTS).map(([name, [read]]) => route(name, read)),
    route('rows', { format: 'csv' }),
    route('sheet', {
      format: 'xlsx',
      types: { price: { type: 'decimal', decimal: ',' }, day: { type: 'date', format: 'dd/MM/yyyy' } },
    }),
    route('joined', { format: 'fixed', header, fields }),
    route('packed', { format: 'fixed', header, fields, compress: 'gzip' }),
    route(
      'lines',
      { format: 'json', path: 'orders' },
      { split: 'lines', drop: 'qty = 0', to: { map: { qty: 'qty' } } },
    ),
    route('again', { format: 'csv' }, { to: { map: { n: '$number(n)', name: 'name' } } }),
    route('whole', { format: 'json' }, { to: { map: { name: 'name' } } }),
    route('passed', { format: 'raw' }, { to: { write: { format: 'raw' } } }),
    ...['json', 'ndjson'].map((format) =>
      route(`grown-${format}`, { format }, { from: [{ folder: { path: format, settle: '50ms', every: '50ms' } }] }),
    ),
    route('page', { format: 'csv', encoding: 'windows-1252' }),
  ];
  site = await install({ routes: Object.fromEntries(routes) });
  for (const format of ['json', 'ndjson']) mkdirSync(site.path(format));
  [gateway] = await Promise.all([site.start('gateway'), site.start('poller,splitter,repository,delivery')]);
});

afterAll(async () => {
  try {
    await audit(site);
  } finally {
    await Promise.all([site.close(), erp.stop()]);
  }
});

/** What an operator can do on one route. Each action waits until all that follows from it is done. */
function on(route) {
  const isAtRest = ({ unsplit, unassigned, destinations }) => unsplit + unassigned + destinations.out.pending === 0;
  const rested = async (answer) => (await gateway.reaches(route, isAtRest), answer);
  const dead = `/api/routes/${route}/dead`;
  const post = async (path, body = {}) =>
    rested((await gateway.call(`${dead}/${path}`, { method: 'POST', body: JSON.stringify(body) })).body);
  const arrivals = () => erp.arrivals.filter(({ url, status }) => url === `/${route}` && status === 200);
  return {
    post,
    arrivals,
    send: async (body) => rested((await gateway.post(route, body)).body.id),
    letter: async (id) => (await gateway.call(`${dead}/${id}`)).body,
    correct: (id, content) =>
      post(`${id}/correct`, Buffer.isBuffer(content) ? { base64: content.toString('base64') } : { content }),
    taken: () => arrivals().flatMap(({ items }) => items),
    command: async (action, ...args) => rested(await site.run('dead', action, route, ...args, '--url', gateway.url)),
    /** No content is kept but that of delivered batches. */
    async expectNothingLeft() {
      await gateway.reaches(route, ({ dead, storedBytes }) => dead + storedBytes === 0);
      expect(await site.server.call('KEYS', `millrace:{${route}}:*!*`)).toEqual([]);
    },
  };
}

function refusal(pattern) {
  return { status: 422, detail: expect.stringMatching(pattern) };
}

test("a workbook's bad row is corrected as text, and keeps the values of its other cells", async () => {
  const day = { xml: 's="1"><v>46380</v>' };
  const rows = [
    ['Name', 'Price', 'Day'],
    ['Ann', '1.234', '01/02/2026'],
    [{ xml: 't="e"><v>#N/A</v>' }, 1.234, day],
  ];
  const book = await workbookOf({ Prices: rows }, { formats: [14] });
  const { send, correct, taken, expectNothingLeft } = on('sheet');
  const id = `${await send(book)}.2`;
  const { text } = (await gateway.call(`/api/content/${id}`)).body;
  expect(await correct(id, text)).toMatchObject(refusal(/would fail again.*#N\/A/));
  expect(await correct(id, book)).toMatchObject(refusal(/delivered twice\. Give only this row/));
  expect(await correct(id, text.replace('#N/A', 'Lee'))).toMatchObject({ count: 1 });
  expect(taken()).toEqual([
    { Name: 'Ann', price: 1234, day: '2026-02-01' },
    { Name: 'Lee', price: 1.234, day: '2026-12-24' },
  ]);
  await expectNothingLeft();
});

test.each(Object.keys(PIECES))(
  'one bad record of %s is corrected alone, and never with its whole file',
  async (format) => {
    const [, messageOf, record] = PIECES[format];
    const file = (numbers, bad?) => Buffer.from(messageOf(numbers.map((n) => record(n, n === bad))));
    const { send, letter, correct, taken, expectNothingLeft } = on(format);
    const id = `${await send(file([1, 2, 3], 2))}.2`;
    const before = await letter(id);
    const wholes = [file([1, 2, 3]), file([1, 2, 3], 2), file([1, 3]), file([4, 5, 6])];
    for (const whole of wholes)
      expect(await correct(id, whole)).toMatchObject(refusal(/delivered twice\. Give only this/));
    expect(await correct(id, file([]))).toMatchObject({ status: 422 });
    expect(await correct(id, file([2], 2))).toMatchObject(refusal(/would fail again/));
    expect(await letter(id)).toEqual(before);
    expect(before.advice).toMatch(/^Give only this/);

    expect(await correct(id, file([2]))).toMatchObject({ count: 1 });
    expect(new Set(taken().map((item) => JSON.stringify(item))).size).toBe(3);
    expect(taken()).toHaveLength(3);
    await expectNothingLeft();
  },
);

test('a file of two rows is recognised too, while two rows that had run together are taken', async () => {
  const { send, post, correct, taken } = on('rows');
  const short = await send('n,name\n1,Ann,Lee\n2,Bob\n');
  // A retry reads the row alone, and must not forget the rest.
  await post('retry', { all: true });
  for (const whole of ['n,name\n1,Ann Lee\n2,Bob\n', 'n;name\r\n"2";"Bob"\r\n'])
    expect(await correct(`${short}.1`, whole)).toMatchObject(refusal(/delivered twice/));
  expect(await correct(`${short}.1`, '1,Ann Lee\n')).toMatchObject(refusal(/no item.*under its header/));

  const bothBad = await send('n,name\n3,Cy\n4,Di,x\n5,Ed,x\n');
  expect(await correct(`${bothBad}.2`, 'n,name\n4,Di\n5,Ed\n')).toMatchObject(refusal(/more than one record/));

  const glued = await send('n,name\n6,Flo\n7,Gus8,Hal\n9,Ida\n');
  expect(await correct(`${glued}.2`, 'n,name\n7,Gus\n8,Hal\n')).toMatchObject({ count: 1 });
  expect(taken().map(({ n }) => n)).toEqual(['2', '3', '6', '9', '7', '8']);
});

test.each(['joined', 'packed'])(
  'a %s file that failed part of the way neither repeats nor skips a row',
  async (route) => {
    const { send, letter, correct, taken, expectNothingLeft } = on(route);
    const file = (...lines) => (route === 'packed' ? gzipSync : Buffer.from)(`H01\n${lines.join('\n')}\n`);
    const id = await send(file('01Ann', '02Bob', 'H??', '03Cy'));
    // A compressed file is an envelope, of which nothing has gone on.
    if (route === 'joined') {
      expect((await letter(id)).advice).toMatch(/first 2 items unchanged/);
      const shifted = [
        ['09New', '01Ann', '02Bob', '03Cy'],
        ['02Bob', '03Cy', '04Di'],
        ['03Cy'],
        ['01Ann', '02Rob', '03Cy'],
        ['01Ann'],
      ];
      for (const lines of shifted) expect(await correct(id, file(...lines))).toMatchObject(refusal(/differs at item/));
      expect(await correct(id, file('01Ann', '02Bob'))).toMatchObject(refusal(/no item beyond/));
    }
    expect(await correct(id, file('01Ann', '02Bob', '03Cy', 'H??'))).toMatchObject(refusal(/cannot be read/));
    expect(await correct(id, file('01Ann', '02Bob', 'H02', '09New', '03Cy'))).toMatchObject({ count: 1 });
    expect(taken().map(({ name }) => name)).toEqual(['Ann', 'Bob', 'New', 'Cy']);
    await expectNothingLeft();
  },
);

test('a correction does not repeat or skip the records that went out before its file grew', async () => {
  const grow = async (format, start, rest) => {
    const file = openSync(site.path(format, 'day'), 'w');
    writeSync(file, start);
    await gateway.reaches(`grown-${format}`, ({ destinations }) => destinations.out.delivered === 2);
    writeSync(file, rest);
    closeSync(file);
    await gateway.reaches(`grown-${format}`, ({ dead }) => dead === 1);
    return {
      ...on(`grown-${format}`),
      id: (await gateway.call(`/api/routes/grown-${format}/dead`)).body.entries[0].id,
    };
  };
  const [json, lines] = await Promise.all([grow('json', '[1,2]', ',3]'), grow('ndjson', '1\n2\n', '{oops\n')]);
  for (const shifted of ['[3]', '[0,1,2,3]', '[2,3,4]'])
    expect(await json.correct(json.id, shifted)).toMatchObject(refusal(/differs at item 1.*first 2 items unchanged/));
  await json.correct(json.id, '[1,2,3,4]');
  expect(json.taken()).toEqual([1, 2, 3, 4]);

  expect(await lines.correct(lines.id, '1\n2\n3\n')).toMatchObject(refusal(/delivered twice/));
  await lines.correct(lines.id, '3\n');
  expect(lines.taken()).toEqual([1, 2, 3]);
});

test('an item is not corrected with its whole JSON message, nor with what yields no item', async () => {
  const { send, letter, correct, taken, expectNothingLeft } = on('lines');
  const message = await send('{"orders":[{"lines":[{"qty":1},{"quantity":2}]},{"positions":[]}]}');
  const [item, record, broken] = [`${message}.2`, `${message}.3`, await send('{"orders":[')];
  const lines = { lines: [{ qty: 1 }, { qty: 2 }] };
  for (const id of [item, record])
    expect(await correct(id, JSON.stringify({ orders: [lines] }))).toMatchObject(refusal(/is a whole message/));
  expect(await correct(item, JSON.stringify(lines))).toMatchObject(refusal(/is a whole message/));
  expect(await correct(item, '{"qty":0}')).toMatchObject(refusal(/drop leaves out/));
  for (const nothing of ['[]', 'null']) expect(await correct(item, nothing)).toMatchObject(refusal(/yields no item/));
  expect(await correct(record, '{"lines":[]}')).toMatchObject(refusal(/yields no item/));
  for (const empty of ['', ' \n', '{"orders":[]}', '{"orders":[{"lines":[]}]}', '{"orders":[{"lines":[{"qty":0}]}]}'])
    expect(await correct(broken, empty)).toMatchObject({ status: 422 });
  expect((await letter(broken)).content.text).toBe('{"orders":[');

  // As PowerShell saves it.
  await correct(item, Buffer.from('\ufeff{"qty":2}\r\n', 'utf16le'));
  await correct(record, '{"lines":[{"qty":3},{"qty":0},{"qty":4}]}');
  await correct(broken, '{"orders":[{"lines":[{"qty":5}]}]}');
  expect(taken().map(({ qty }) => qty)).toEqual([1, 2, 3, 4, 5]);
  await expectNothingLeft();
});

test('the original outlives corrections that die again, can be restored, and goes with its item', async () => {
  const { send, post, letter, correct, command, taken, expectNothingLeft } = on('again');
  const id = `${await send('n,name\n1,Ann\n2,Bob,Lee\n')}.2`;
  const first = await letter(id);
  const original = { stage: 'read', form: 'message', content: { text: 'n,name\n2,Bob,Lee\n' } };
  await correct(id, 'n,name\ntwo,Bob Lee\n');
  expect(await letter(id)).toMatchObject({ stage: 'map', content: { text: expect.stringContaining('two') }, original });
  await correct(id, '{"n":2,"name":"refuse me"}');
  await post('retry', { all: true });
  expect(await letter(id)).toMatchObject({
    stage: 'deliver',
    content: { text: '{"n":2,"name":"refuse me"}' },
    original,
  });
  expect((await command('show', id)).stdout).toMatch(/as JSON[^]*refuse me[^]*Before it was corrected[^]*2,Bob,Lee/);
  expect((await command('show', id, '--content', '--original')).stdout).toBe(original.content.text);

  expect((await command('restore', id)).status).toBe(0);
  expect(await letter(id)).toEqual({ ...first, at: expect.any(String), batch: expect.any(String) });
  expect(await post(`${id}/restore`)).toMatchObject({ status: 409 });
  site.write('whole.csv', 'n,name\n1,Ann\n2,Bob Lee\n');
  expect(await command('correct', id, 'whole.csv')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Give only this row/),
  });
  await correct(id, 'n,name\n2,refuse me\n');
  await correct(id, '{"n":2,"name":"Bob Lee"}');
  expect(taken().map(({ name }) => name)).toEqual(['Ann', 'Bob Lee']);
  await expectNothingLeft();
});

test("a corrected message's items keep its original, which only its one item can go back to", async () => {
  const { send, post, letter, correct, taken, expectNothingLeft } = on('whole');
  const [one, two] = [await send('{"name":"Ann"'), await send('[{"name":"Bob"},{"na')];
  await correct(one, '{"nane":"Ann"}');
  await correct(two, '[{"name":"Bob"},{"name":"refuse me"}]');
  expect((await letter(`${two}.2`)).original).toMatchObject({ id: two, content: { text: '[{"name":"Bob"},{"na' } });
  expect(await post(`${two}.2/restore`)).toMatchObject({ status: 409, detail: expect.stringMatching(/twice/) });
  await post('discard', { ids: [`${two}.2`] });

  await post(`${one}.1/restore`);
  expect(await letter(`${one}.1`)).toMatchObject({
    content: { text: '{"name":"Ann"' },
    advice: expect.stringMatching(/whole/),
  });
  await correct(`${one}.1`, '{"name":"Ann"}');
  expect(taken()).toEqual([{ name: 'Bob' }, { name: 'Ann' }]);
  await expectNothingLeft();
});

test.each(Object.keys(TEXTS))('text is shown and corrected with the right characters: %s', async (route) => {
  const [, encoding, textOf, fault, name] = TEXTS[route];
  const { send, correct, taken } = on(route);
  await send(encodingNamed(encoding).encode(textOf(`Müller${fault}`)));
  const [{ id }] = (await gateway.call(`/api/routes/${route}/dead`)).body.entries;
  const { text, binary } = (await gateway.call(`/api/content/${id}`)).body;
  expect({ text, binary }).toEqual({ text: expect.stringContaining(`Müller${fault}`), binary: false });
  expect(await correct(id, text.replace(`Müller${fault}`, name))).toMatchObject({ count: 1 });
  expect(JSON.stringify(taken())).toContain(`"${name}"`);
});

test('a raw message is corrected in the encoding that it declares, and an upload is taken as its bytes', async () => {
  const { send, letter, correct, arrivals, expectNothingLeft } = on('passed');
  const bytesOf = (name) => Buffer.from(xml('ISO-8859-1', name), 'latin1');
  const id = `${await send(bytesOf('Müller, refuse me'))}.1`;
  expect((await letter(id)).content.text).toContain('Müller');
  expect(await correct(id, xml('ISO-8859-1', '€'))).toMatchObject(refusal(/iso-8859-1 has no character "€"/));
  await correct(id, xml('ISO-8859-1', 'Jürgen, refuse me'));
  expect((await letter(id)).original.content.text).toContain('Müller');
  await correct(id, xml('ISO-8859-1', 'Jürgen'));
  const bytes = Buffer.from([0xff, 0xfe, 0xfc, 0, 0x80]);
  await correct(`${await send('refuse me')}.1`, bytes);
  expect(arrivals().map(({ body }) => body)).toEqual([bytesOf('Jürgen'), bytes]);
  await expectNothingLeft();
});

test('the page says what to give, refuses the whole file, and shows the original beside the last attempt', async () => {
  const { send, taken } = on('page');
  const id = `${await send(Buffer.from('n,name\r\n1,Ann\r\n2,Müller,Jo\r\n', 'latin1'))}.2`;
  const browser = await launchBrowser();
  try {
    const page = await openPage(browser, gateway.url);
    const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
    const edit = async (from, to) => {
      await press('Correct');
      const box = page.getByLabel('Corrected content');
      await box.fill((await box.inputValue()).replace(from, to));
      await press('Save and retry');
    };
    await page.goto(`/#/trace/${id}`);
    await press('Correct');
    await page.getByText('Give only this row, under its header').waitFor();
    const buffer = Buffer.from('n,name\r\n1,Ann\r\n2,Müller\r\n', 'latin1');
    await page.getByLabel('Or upload').setInputFiles({ name: 'day.csv', mimeType: 'text/csv', buffer });
    await press('Save and retry');
    await page.getByText('would be delivered twice').waitFor();
    await page.getByLabel('Corrected content').fill('The text can be edited again.');
    await press('Cancel');

    await edit('Müller,Jo', 'refuse me');
    const original = page.getByRole('region', { name: 'Original' });
    const [download] = await Promise.all([page.waitForEvent('download'), original.getByText('Download').click()]);
    expect(readFileSync(await download.path(), 'latin1')).toBe('n,name\r\n2,Müller,Jo\r\n');
    await page.getByRole('region', { name: 'as last corrected' }).getByText('refuse me').waitFor();
    await press('Restore');
    await press('Restore', page.getByRole('dialog'));
    await page.getByRole('region', { name: 'Dead letter', exact: true }).getByText('Müller,Jo').waitFor();
    await edit(',Jo', ' €');
    await until('the corrected row', () => taken().length === 2);
    expect(taken()[1]).toEqual({ n: '2', name: 'Müller €' });
    expect(page.faults).toEqual([]);
  } finally {
    await browser.close();
  }
});
