import { AppendedRows, formatNamed } from '..';

const contentOf = (text) => {
  const bytes = Buffer.from(text);
  return { sizeBytes: bytes.length, read: (offset, size) => [bytes.subarray(offset, offset + size)] };
};

async function after(earlier, later, settings = {}) {
  const rows = AppendedRows.of(formatNamed('csv').readSettings.parse({ format: 'csv', ...settings }));
  const lead = await rows.leadOf(contentOf(earlier));
  const certainty = await rows.follow(lead, contentOf(later));
  return certainty && [String(lead), certainty];
}

const PAY = 'id,amount\n1,100\n2,200\n';

test.each([
  [PAY, '3,300\n', 'id,amount\n1,100\n', 'certain'],
  [PAY + '9,900\n'.repeat(50_000), '3,300\n', 'id,amount\n1,100\n', 'certain'],
  [`${PAY}3,25`, '00\n4,400\n', 'id,amount\n1,100\n3,25', 'certain'],
  ['id,amount\n', '1,100\n', 'id,amount\n', 'certain'],
  ['id,amount\r\n1,100\r', '\n2,200\r\n', 'id,amount\r\n1,100\r', 'certain'],
  ['name,city\nAnn,Oslo\n', 'Bob,Rome\n', 'name,city\nAnn,Oslo\n', 'likely'],
])('rows that go on from a table are known: case %#', async (earlier, later, lead, certainty) => {
  expect(await after(earlier, later)).toEqual([lead, certainty]);
});

test.each([
  [PAY, PAY],
  [PAY, 'id,amount\n'],
  [PAY, '\ufeff"Amount","ID"\n300,3\n'],
  [PAY, 'Payments,2027-01-02\nid,amount\n3,300\n'],
  [PAY, 'sku,quantity\n7,1\n'],
  [PAY, 'a,b,c\n1,2,3\n'],
  ['id,amount\n1,100', PAY],
  ['id\n1', 'id\n2'],
])('a table of its own is known: case %#', async (earlier, later) => {
  expect(await after(earlier, later)).toBeUndefined();
});

test('the lead has the lines that are skipped', async () => {
  const settings = { skip: 1, header: false, columns: ['id', 'amount'] };
  expect(await after('Title\n1,100\n2,200\n', '3,300\n', settings)).toEqual(['Title\n1,100\n', 'certain']);
  expect(await after('Title\n1,100\n', 'Title\n3,300\n', settings)).toBeUndefined();
});
