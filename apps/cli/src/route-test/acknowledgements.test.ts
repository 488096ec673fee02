import { gzipSync } from 'node:zlib';
import { X12Parser } from 'node-x12';
import { RouteRules } from '#batching';
import { parseConfig } from '#config';
import { encodingNamed } from '#formats';
import { createMapper } from '#mapping';
import { Gpg } from '../../../../testing/gpg';
import { edifact, group, interchange, message, set } from '../../../../testing/interchanges';
import { zipOf } from '../../../../testing/zip';
import { outcomeOf } from './outcome';
import { RouteSimulation } from './simulation';

function configOf({ read = {}, acks = {}, out = {}, ...route } = {}) {
  const r = {
    from: [{ http: {} }],
    read: { format: 'x12', acknowledge: { to: 'acks' }, ...read },
    to: { acks: { folder: { path: 'acks' }, ...acks }, out: { folder: { path: 'out' }, ...out } },
    ...route,
  };
  return parseConfig(JSON.stringify({ routes: { r } }), '/millrace.yaml', {});
}

/** The acknowledgements of a file, with a character for each byte. */
async function play(content, settings = {}, path = 'in.edi') {
  const [route] = configOf(settings).routes;
  const simulation = new RouteSimulation(new RouteRules(route, await createMapper(route)));
  const bytes = Buffer.isBuffer(content) ? content : Buffer.from(content, 'latin1');
  await simulation.play({ steps: [{ atMs: 0, message: { source: 'in', path, headers: {}, content: bytes } }] });
  const files = [...(await outcomeOf(simulation))];
  const within = (folder) => files.filter(([name]) => name.startsWith(folder)).map(([, b]) => b.toString('latin1'));
  return { acks: within('acks/'), out: within('out/'), ...simulation.counts };
}

/** What each says, once node-x12 has accepted it. That library knows no TA1. */
function verdicts(acks) {
  return acks.map((text) => {
    if (!text.includes('TA1*')) expect(new X12Parser(true).parse(text).functionalGroups).toHaveLength(1);
    return text.match(/(?<=~)(?:AK\d|IK5|TA1)[^~]*/g).join(' ');
  });
}

const ISA = 'ISA*00*          *00*          *ZZ*PLANT          *01*SHOP           *700101*0000';
const good = group(5, [set('0001')]);
const ACCEPTED = 'AK1*PO*5 AK2*850*0001 AK5*A AK9*A*1*1*1';
const ta1 = (verdict, control = 7) => `TA1*00000000${control}*260102*0304*${verdict}`;

describe('X12', () => {
  test('a TA1 and a 997 go back with the parties swapped and numbers of their own, and are no items', async () => {
    const { acks, out, items } = await play(interchange(7, [good], { ta1: 1, usage: 'T' }));
    expect(acks).toEqual([
      `${ISA}*U*00401*000000001*0*T*>~TA1*000000007*260102*0304*A*000~IEA*0*000000001~`,
      `${ISA}*U*00401*000000002*0*T*>~GS*FA*PLANTAPP*SHOPAPP*19700101*0000*2*X*004010~` +
        'ST*997*000001~AK1*PO*5~AK2*850*0001~AK5*A~AK9*A*1*1*1~SE*6*000001~GE*1*2~IEA*1*000000002~',
    ]);
    expect({ items, out: out.length }).toEqual({ items: 1, out: 1 });
  });

  test('a 999 names the guides', async () => {
    const sets = ['ST*837*0001*005010X222A1~BHT*1~SE*3*0001~', set('0002', 'SE*9*0002~', '837')];
    const file = interchange(7, [group(5, sets, { kind: 'HC', version: '005010X222A1' })], { version: '^*00501' });
    const { acks } = await play(file, { read: { acknowledge: { to: 'acks', kind: 999 } } });
    expect(acks[0]).toMatch(/\*\^\*00501\*.*\*X\*005010X231A1~ST\*999\*000001\*005010X231A1~/);
    expect(verdicts(acks)).toEqual([
      'AK1*HC*5*005010X222A1 AK2*837*0001*005010X222A1 IK5*A AK2*837*0002 IK5*R*4 AK9*P*2*2*1',
    ]);
  });

  const of = (...groups) => interchange(7, groups, { ta1: 1 });
  const fa = group(6, [set('0001', undefined, '997')], { kind: 'FA' });
  const badSets = [set('0001', 'SE*3*0009~'), 'ST*850*0002~b?d*1~SE*3*0002~'];
  const miscounted = group(5, [set('0001', 'SE*9*0001~')], { ge: 'GE*2*5~' });
  // prettier-ignore
  test.each([
    ['bad sets', of(group(5, badSets)), 0, [ta1('A*000'), 'AK1*PO*5 AK2*850*0001 AK5*R*3 AK2*850*0002 AK5*R*5 AK9*R*2*2*0']],
    ['two groups', interchange(7, [good, good]), 2, [ACCEPTED, ACCEPTED]],
    ['a wrong GE', of(miscounted, good), 0, [ta1('R*024'), 'AK1*PO*5 AK2*850*0001 AK5*R*4 AK9*R*2*1*0*5', 'AK1*PO*5 AK9*R*1*1*0']],
    ['a missing SE', of(group(5, [set('0001', ''), set('0002')])), 0, [ta1('R*024'), 'AK1*PO*5 AK2*850*0001 AK5*R*2 AK9*R*2*2*0']],
    ['a missing GE', of(group(5, [set('0001')], { ge: '' })), 0, [ta1('R*024'), 'AK1*PO*5 AK9*R*1*1*0*3']],
    ['a wrong IEA', interchange(7, [good], { ta1: 1, iea: 'IEA*1*8~' }), 0, [ta1('R*001'), 'AK1*PO*5 AK9*R*1*1*0']],
    ['a missing IEA before a further interchange', interchange(6, [good], { ta1: 1, iea: '' }) + of(good), 0,
      [ta1('R*023', 6), ta1('R*000'), 'AK1*PO*5 AK9*R*1*1*0', 'AK1*PO*5 AK9*R*1*1*0']],
    ['an end before any group', interchange(7, [], { iea: '' }), 0, [ta1('R*023')]],
    ['an end within ISA', of(good).slice(0, 60), 0, []],
    ['a 997', interchange(7, [fa]), 1, []],
    ['a 997 that asks for a TA1', of(fa), 1, [ta1('A*000')]],
    ['a TA1', interchange(7, ['TA1*000000001*260102*0304*A*000~'], { ta1: 1, iea: 'IEA*0*7~' }), 0, []],
  ])('%s', async (name, file, kept, expected) => {
    const { acks, out } = await play(file);
    expect(verdicts(acks)).toEqual(expected);
    if (!name.includes('997')) expect(out).toHaveLength(kept);
  });

  test('with acceptMiscounts, the errors are noted and the sets kept', async () => {
    const file = interchange(7, [miscounted], { ta1: 1, iea: 'IEA*3*7~' });
    const { acks, out } = await play(file, { read: { acceptMiscounts: true } });
    expect(verdicts(acks)).toEqual([ta1('E*021'), 'AK1*PO*5 AK2*850*0001 AK5*E*4 AK9*E*2*1*1*5']);
    expect(out).toHaveLength(1);
  });

  test.each([{ drop: 'true' }, { dedupe: { key: 'control' } }, { out: { map: { n: '$number("x")' } } }])(
    'a set that was read is accepted under %j',
    async (settings) => {
      const { acks, out } = await play(interchange(7, [good, good]), settings);
      expect(verdicts(acks)).toEqual([ACCEPTED, ACCEPTED]);
      expect(out.length).toBeLessThan(2);
    },
  );

  test('a batch of them is one interchange, named after the partner', async () => {
    const acks = { batch: { message: true }, write: { envelope: { startAt: 40 } } };
    const [text] = (await play(interchange(7, [good, good]), { acks })).acks;
    const [{ header, transactions }] = new X12Parser(true).parse(text).functionalGroups;
    expect([header.valueOf(6), ...transactions.map((one) => one.header.valueOf(2))]).toEqual([
      '40',
      '000001',
      '000002',
    ]);
  });

  test.each([
    ['other delimiters', (text) => text.replaceAll('*', '|').replaceAll('~', '\n'), undefined],
    ['a terminator of three bytes', (text) => text.replaceAll('~', '\xe2\x80\xa6'), undefined],
    ['EBCDIC', (text) => encodingNamed('ibm037').encode(text).toString('latin1'), 'ibm037'],
  ])('they follow a sender with %s', async (_, convert, encoding) => {
    const [file, acks] = [interchange(7, [good, good]), { batch: { message: true } }];
    const usual = await play(file, { acks });
    expect((await play(convert(file), { acks, read: { encoding } })).acks).toEqual(usual.acks.map(convert));
  });
});

describe('wrappers', () => {
  const [whole, cut] = [interchange(7, [good]), interchange(6, [good], { iea: '' })];
  const REJECTED = 'AK1*PO*5 AK9*R*1*1*0';

  test('every member of an archive is rejected with a broken one', async () => {
    const archive = await zipOf({ 'a.edi': cut, 'b.edi': whole });
    expect(verdicts((await play(archive, {}, 'in.zip')).acks)).toEqual([REJECTED, REJECTED]);
  });

  test('a damaged wrapper gets none', async () => {
    expect(verdicts((await play(gzipSync(cut), {}, 'in.gz')).acks)).toEqual([REJECTED]);
    expect((await play(gzipSync(whole).subarray(0, -4), {}, 'in.gz')).acks).toEqual([]);
  });

  test('only content with the right signature gets one', async () => {
    const gpg = new Gpg();
    try {
      const [shop] = [gpg.makeKey('shop'), gpg.makeKey('other')];
      const signed = async (text, signer) =>
        (await play(gpg.run(`-s -u ${signer}@`, Buffer.from(text)), { read: { pgp: { signedBy: shop.public } } })).acks;
      expect(verdicts([...(await signed(whole, 'shop')), ...(await signed(cut, 'shop'))])).toEqual([
        ACCEPTED,
        REJECTED,
      ]);
      expect([...(await signed(whole, 'other')), ...(await signed(cut, 'other'))]).toEqual([]);
    } finally {
      gpg.stop();
    }
  });
});

describe('EDIFACT', () => {
  const read = { format: 'edifact' };
  const UCI = 'UCI+R7+SHOP:14+PLANT:ZZZ';
  const ucm = (reference, verdict) => `UCM+${reference}+ORDERS:D:96A:UN+${verdict}`;
  const grouped = (une) => `UNG+ORDERS+A:1+B+260102:0304+G1+UN+D:96A'${message(1)}${une}`;

  test("a CONTRL has the sender's syntax, delimiters, bytes and test flag", async () => {
    const file =
      'UNA|*,?^~UNB*UNOC|4*SH?*\xd6P|14|BACK*PLANT*20260102|0304*R7******1~UNH*1*ORDERS|D|96A|UN~UNT*2*1~UNZ*1*R7~';
    expect((await play(file, { read })).acks).toEqual([
      'UNA|*,?^~UNB*UNOC|4*PLANT*SH?*\xd6P|14|BACK*19700101|0000*1******1~UNH*000001*CONTRL|4|1|UN~' +
        'UCI*R7*SH?*\xd6P|14|BACK*PLANT*7~UCM*1*ORDERS|D|96A|UN*7~UNT*4*000001~UNZ*1*1~',
    ]);
  });

  // prettier-ignore
  test.each([
    ['bad messages', edifact([message(1), message(2, "UNT+9+2'"), message(3, "UNT+3+9'")]), 1,
      [`${UCI}+7`, ucm(1, 7), ucm(2, '4+29+UNT'), ucm(3, '4+28+UNT')]],
    ['a group', edifact([grouped("UNE+1+G1'")]), 1, [`${UCI}+7`, 'UCF+G1+A:1+B+7', ucm(1, 7)]],
    ['a wrong UNE', edifact([grouped("UNE+2+G1'")]), 0, [`${UCI}+4+29`]],
    ['a missing UNT', edifact([message(1, '')]), 0, [`${UCI}+4+13`]],
    ['a missing UNZ', edifact([message(1)], ''), 0, [`${UCI}+4+13+UNZ`]],
    ['a segment between messages', edifact([`${message(1)}DTM+1'`]), 0, [`${UCI}+4+33`]],
  ])('%s', async (_, file, kept, expected) => {
    const { acks, out } = await play(file, { read });
    expect(acks.map((text) => text.match(/UC[IFM][^']*/g))).toEqual([expected]);
    expect(out).toHaveLength(kept);
  });

  test('a CONTRL gets none', async () => {
    expect((await play(edifact([message(1, undefined, 'CONTRL:D:3:UN')]), { read })).acks).toEqual([]);
  });
});

describe('the configuration', () => {
  test.each([
    [{ read: { acknowledge: { to: 'ack' } } }, /acknowledge.to is not a destination of this route.*acks/],
    [{ read: { format: 'edifact', acknowledge: { to: 'acks', kind: '997' } } }, /acknowledge.kind.*CONTRL/],
    [{ acks: { when: 'true' } }, /acks.when applies to items/],
    [{ acks: { key: 'sender' } }, /acks.key cannot be set/],
    [{ acks: { write: { format: 'json' } } }, /write.format must be x12/],
    [{ acks: { write: { envelope: { sender: 'A' } } } }, /envelope.sender has no effect/],
    [{ acks: { write: { delimiters: { element: '|' } } } }, /delimiters has no effect/],
    [{ reply: { destination: 'acks' } }, /reply.destination needs a destination that gets items/],
  ])('%j is refused', (settings, error) => expect(() => configOf(settings)).toThrow(error));

  test('items with no other destination are dead letters, and a warning says so', async () => {
    const to = { acks: { folder: { path: 'acks' } } };
    expect(configOf({ to }).warnings).toEqual([expect.stringContaining('become a dead letter')]);
    expect(await play(interchange(7, [good]), { to })).toMatchObject({
      items: 1,
      dropped: 0,
      acks: [expect.any(String)],
    });
  });
});
