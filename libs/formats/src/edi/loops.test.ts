import fc from 'fast-check';
import { formatNamed } from '../registry';
import { readMessage, writeBatch } from '../testing/conformance';

const ISA = 'ISA*00*          *00*          *ZZ*SHOP           *ZZ*PLANT          *260105*0900*U*00401*000000007*0*P*>';
const loops = { N1: ['N3', 'N4', 'REF'], PO1: ['PID', 'REF', { N1: ['N3', 'N4'] }] };

const MESSAGES = {
  x12: (body) =>
    [ISA, 'GS*PO*SHOP*PLANT*20260105*0900*7*X*004010', 'ST*850*0001', ...body]
      .concat(`SE*${body.length + 2}*0001`, 'GE*1*7', 'IEA*1*000000007', '')
      .join('~'),
  edifact: (body) =>
    ['UNB+UNOC:3+SHOP+PLANT+260105:0900+7', 'UNH+1+ORDERS:D:96A:UN', ...body]
      .concat(`UNT+${body.length + 2}+1`, 'UNZ+1+7', '')
      .join("'")
      .replaceAll('*', '+'),
};

async function itemOf(format, body, settings) {
  const { items } = await readMessage({ format, ...settings }, MESSAGES[format](body));
  return items[0].value;
}
const write = async (format, value) => String(await writeBatch({ format }, [{ value }]));
const outline = (segments) =>
  segments.map(({ tag, segments: members }) => (members ? `${tag}(${outline(members)})` : tag)).join(' ');

describe.each(['x12', 'edifact'])('%s', (format) => {
  test.each([
    ['N1 N4 N1 N1 N3 N4', 'N1(N4) N1() N1(N3 N4)'],
    ['BEG REF N1 REF PO1 REF', 'BEG REF N1(REF) PO1(REF)'],
    ['PO1 PID N1 N4 N1 PID PO1 CTT', 'PO1(PID N1(N4) N1() PID) PO1() CTT'],
    ['PO1 N1 N3 REF CTT REF N1 N3', 'PO1(N1(N3) REF) CTT REF N1(N3)'],
  ])('reads %s as %s', async (tags, nested) => {
    const body = tags.split(' ').map((tag) => `${tag}*1`);
    expect(outline((await itemOf(format, body, { loops })).segments)).toBe(nested);
  });

  test('writes the same bytes from nested segments as from flat ones', async () => {
    const tags = fc.array(fc.constantFrom('BEG', 'N1', 'N3', 'N4', 'REF', 'PO1', 'PID'), { maxLength: 30 });
    const property = fc.asyncProperty(tags, async (list) => {
      const body = list.map((tag, at) => `${tag}*${at}`);
      const [nested, flat] = [await itemOf(format, body, { loops }), await itemOf(format, body, {})];
      expect(await write(format, nested)).toBe(await write(format, flat));
    });
    await fc.assert(property, { seed: 20, numRuns: 40 });
  });
});

test('writes a single member that an expression gave without a list, and counts it', async () => {
  const segments = { tag: 'N1', segments: { tag: 'N4', N401: 'Barre' }, N101: 'CN' };
  expect(await write('x12', { ...(await itemOf('x12', [], {})), segments })).toContain('~N1*CN~N4*Barre~SE*4*');
});

test('names the entry within its loop that cannot be written', async () => {
  const segments = [{ tag: 'BEG' }, { tag: 'N1', segments: [{ tag: 'SE' }] }];
  await expect(write('x12', { ...(await itemOf('x12', [], {})), segments })).rejects.toThrow(
    'entry 2 of "segments": entry 1 of "segments": SE belongs to the envelope',
  );
});

test.each([
  [{ n1: ['N3'] }, 'loops.n1', "named by its first segment's tag"],
  [{ N1: 'N3' }, 'loops.N1', 'must be a list of tags'],
  [{ PO1: [{ N1: 'N3' }] }, 'loops.PO1.0.N1', 'must be a list of tags'],
  [{ N1: ['N3', ['N4']] }, 'loops.N1.1', "must be a segment's tag"],
  [{ N1: ['N1', 'N3'] }, 'loops.N1.0', 'the next N1 starts the loop again'],
])('refuses %j', (wrong, path, message) => {
  const [issue] = formatNamed('x12').readSettings.safeParse({ format: 'x12', loops: wrong }).error.issues;
  expect([issue.path.join('.'), issue.message]).toEqual([path, expect.stringContaining(message)]);
});
