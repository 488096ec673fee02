import { group, interchange, set } from '../../testing/interchanges';
import { operated } from '../support/operator';
import { expectAccounted, receiver } from '../support/system';

test('retries neither lose nor double an acknowledgement, and traces lead to each', async () => {
  const accepted = [];
  let refuses = false;
  const partner = await receiver((request) => {
    if (refuses) return { status: 422 };
    accepted.push(/AK1\*PO\*(\d+).*AK9\*(\w)/.exec(request.body).slice(1).join(''));
    return { status: 200 };
  });
  const operator = await operated({
    read: { format: 'x12', acknowledge: { to: 'acks' } },
    to: { acks: { http: { url: partner.url } }, out: { folder: { path: 'out' } } },
  });
  const { send, post, trace, reaches, delivered } = operator;
  const mend = async (path, body) => expect((await post(`routes/orders/dead/${path}`, body)).status).toBeLessThan(300);

  const partly = await send(interchange(1, [group(1, [set('0001'), set('0002', 'SE*9*0002~')])]));
  const whole = interchange(2, [group(2, [set('0001')])]);
  const broken = await send(whole.replace('GE*1', 'GE*5'));
  await reaches(({ dead }) => dead === 2);
  await mend(`${partly}.2/correct`, { content: interchange(1, [group(1, [set('0002')])]) });
  await mend('retry', { ids: [broken] });
  await reaches(({ dead, deadEver }) => dead === 1 && deadEver === 3);
  await mend(`${broken}/correct`, { content: whole });
  await delivered(3, 'acks');

  refuses = true;
  const refused = await send(interchange(3, [group(3, [set('0001')])]));
  await reaches(({ dead }) => dead === 1);
  await delivered(4);
  expect(await operator.get(`messages/${refused}`, 'Message')).toMatchObject({ items: 1, delivered: 1, dead: 0 });
  refuses = false;
  await mend('retry', { ids: [`${refused}.0-1`] });
  await delivered(4, 'acks');
  expect(accepted).toEqual(['1P', '2R', '2A', '3A']);

  const { events, batches } = await trace(broken);
  const sent = events.filter(({ event }) => event === 'acknowledgement');
  expect(sent.map(({ detail }) => detail)).toEqual([`${broken}.0-1`, `${broken}.0-2`]);
  expect(batches).toEqual(expect.arrayContaining(sent.map(({ batch }) => batch)));
  expect(await trace(sent[1].batch)).toMatchObject({ state: 'delivered', messages: [broken] });
  expect((await expectAccounted(operator.gateway, 'orders', [partly, broken, refused])).delivered).toHaveLength(4);
});

test('a CONTRL is delivered whatever character set its interchange names', async () => {
  const partner = await receiver();
  const { send, delivered } = await operated({
    read: { format: 'edifact', acknowledge: { to: 'acks' } },
    to: { acks: { http: { url: partner.url } }, out: { folder: { path: 'out' } } },
  });
  const sets = ['UNOA', 'UNOB', 'UNOC', 'IATB'];
  await send(sets.map((set) => `UNB+${set}:3+SHOP+HUB+270105:1200+1'UNH+1+ORDERS:D:96A:UN'UNT+2+1'UNZ+1+1'`).join(''));
  await delivered(sets.length, 'acks');
  expect(partner.arrivals.map(({ body }) => /UNB\+(\w+)/.exec(body)[1])).toEqual(sets);
});
