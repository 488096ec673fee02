import * as schemas from '../../apps/gateway/src/api/schemas';
import { startCluster } from '../../testing/valkey';
import { eventsOf } from '../support/operator';
import { ndjson, range, receiver, system, until } from '../support/system';

const isa = (from) => `ISA*00*${' '.repeat(10)}*00*${' '.repeat(10)}*ZZ*${from}*ZZ*US*270105*1200*U*00401*9*0*P*>~`;

/** An interchange with a 997 for each body, which starts at AK102. */
function ack(bodies, { from = 'SHOP', group = 'SHOP-AP*US' } = {}) {
  const sets = [bodies].flat().map((body) => `ST*997*1~AK1*IN*${body}~SE*${body.split('~').length + 2}*1~`);
  return `${isa(from)}GS*FA*${group}*20270105*1200*9*X*004010~${sets.join('')}GE*${sets.length}*9~IEA*1*9~`;
}

const invoices = (count, more = {}) =>
  ndjson(
    range(count, 1).map((n) => ({
      ...{ type: '810', version: '004010', sender: 'US', receiver: 'SHOP', groupReceiver: 'SHOP-AP' },
      segments: [{ tag: 'BIG', BIG02: `INV${n}` }],
      ...more,
    })),
  );

const http = [{ http: {} }];
const sending = (format, acknowledgeWithin, destination) => ({
  from: http,
  read: { format: 'ndjson' },
  to: { out: { write: { format, envelope: { acknowledgeWithin } }, ...destination } },
});
const ORDERS = { from: http, read: { format: 'x12' }, to: { sap: { folder: { path: 'sap' } } } };

async function started(config, options = {}) {
  const site = await system(config, options);
  const operator = {
    site,
    gateway: await site.start(),
    async get(path, schema) {
      const { status, body } = await operator.gateway.call(`/api/${path}`);
      expect({ status, body }).toEqual({ status: 200, body: schemas[schema].parse(body) });
      return body;
    },
    post: (path, body?) => operator.gateway.call(`/api/${path}`, { method: 'POST', body: JSON.stringify(body) }),
    list: async (query = '') => (await operator.get(`acknowledgements?${query}`, 'AcknowledgementPage')).entries,
    controls: async (query) => (await operator.list(query)).map(({ control }) => control),
    counts: (route, expected) =>
      operator.gateway.reaches(route, ({ destinations }) =>
        Object.entries(expected).every(([state, count]) => destinations.out.acknowledgements[state] === count),
      ),
  };
  return operator;
}

test('a partial answer reaches its items, and only the rejected one is sent again, whatever the retention', async () => {
  const [partner, hook] = [await receiver(), await receiver()];
  const operator = await started(
    {
      retention: { payload: '1ms', trace: '1ms' },
      notify: { ops: { webhook: hook.url, on: ['rejected'] } },
      routes: {
        invoices: sending('x12', '1h', { batch: { message: true }, http: { url: partner.url } }),
        orders: ORDERS,
      },
    },
    { unaudited: 'the batch that sends an item again is purged, so the audit cannot tell why it went twice' },
  );
  const { site, get, post, list, counts } = operator;
  const message = (await operator.gateway.post('invoices', invoices(3))).body.id;
  expect(await counts('invoices', { awaited: 1 })).toMatchObject({ oldestAgeMs: 0, troubles: [] });
  const [{ batch }] = await list('state=awaited');
  expect((await post(`acknowledgements/${batch}/resend`)).status).toBe(409);

  const partial = ack('0001~AK2*810*000002~AK3*BIG*2**8~AK4*1**1~AK5*R*5~AK9*P*3*3*2');
  await operator.gateway.post('orders', partial.slice(0, partial.indexOf('IEA')));
  await operator.gateway.reaches('orders', ({ dead }) => dead === 1);
  expect(await list()).toMatchObject([{ state: 'awaited', sender: 'US', receiver: 'SHOP', control: '1', count: 3 }]);

  await operator.gateway.kill();
  const gateway = (operator.gateway = await site.start());
  await Promise.all([gateway.post('orders', partial), gateway.post('orders', partial)]);
  await gateway.reaches('orders', ({ dropped }) => dropped === 2);
  const { troubles, destinations } = await counts('invoices', { awaited: 0, partial: 1 });
  expect(troubles).toMatchObject([{ id: 'rejected:out', kind: 'rejected' }]);
  expect(destinations.out.acknowledgements.ever).toMatchObject({ awaited: 1, partial: 1 });
  expect(site.list('sap')).toEqual([]);

  const trace = await get(`trace/${batch}`, 'Trace');
  expect(eventsOf(trace).slice(-3)).toEqual(['delivered', 'awaited', 'answered']);
  expect(trace.acknowledgement.documents).toMatchObject([{ control: '2', item: `${message}.2`, state: 'rejected' }]);
  const fateOf = async (n) => (await get(`trace/${message}.${n}`, 'Trace')).deliveries[0].acknowledgement;
  expect(await fateOf(1)).toMatchObject({ state: 'accepted', errors: [] });
  expect((await fateOf(2)).errors).toContain('segment 2 (BIG), element 1: it is mandatory, and missing (code 1)');
  expect((await get('search?q=000000001', 'SearchPage')).entries).toMatchObject([{ id: batch, control: '1' }]);
  await until('an alert', () => hook.arrivals.length > 0);
  expect(JSON.parse(hook.arrivals[0].body)).toMatchObject({ kind: 'rejected', route: 'invoices' });

  const resends = await Promise.all(range(2).map(() => post(`acknowledgements/${batch}/resend`)));
  expect(resends.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect((await counts('invoices', { awaited: 1, partial: 0 })).troubles).toEqual([]);
  expect(partner.arrivals).toHaveLength(2);
  expect(String(partner.arrivals[1].body)).toMatch(
    /\*2\*X\*004010~ST\*810\*000001~BIG\*\*INV2~SE\*3\*000001~GE\*1\*2~/,
  );

  await gateway.post('orders', ack('2~AK9*A*1*1*1'));
  await counts('invoices', { awaited: 0, accepted: 1 });
  const kinds = (await get('events?route=invoices&kind=troubles,actions', 'EventPage')).entries.map(({ kind }) => kind);
  expect(kinds).toEqual(['resend', 'rejected-over', 'rejected']);
  const kept = async () => (await site.server.call('KEYS', 'millrace:{invoices}:b*:*')).length;
  await until('the batches and their content to be purged', async () => (await kept()) === 0);
});

test('unbatched items are answered singly, early or late, on a route without destinations', async () => {
  const partner = await receiver(async ({ body }) => {
    if (!String(body).includes('*000000001*')) return {};
    await operator.gateway.post('acks', ack('1~AK9*R*1*1*0*1'));
    await operator.counts('invoices', { rejected: 1 });
    return {};
  });
  const operator = await started({
    routes: {
      invoices: sending('x12', '300ms', { http: { url: partner.url } }),
      rechnungen: sending('edifact', '1h', { batch: { message: true }, folder: { path: 'out' } }),
      acks: { from: http, read: { format: 'x12' } },
      contrl: { from: http, read: { format: 'edifact' } },
    },
  });
  const { gateway, get, post, list, controls, counts } = operator;
  const message = (await gateway.post('invoices', invoices(6))).body.id;
  const { troubles } = await counts('invoices', { rejected: 1, overdue: 5 });
  expect(troubles.map(({ id }) => id)).toEqual(['rejected:out', 'overdue:out']);

  const ta1 = `${isa('SHOP')}TA1*000000004*270105*1200*R*006~TA1*000000005*270105*1200*A*000~IEA*0*9~`;
  await gateway.post('acks', ack(['2~AK9*A*1*1*1', '77~AK9*A*1*1*1']) + ack('3~AK9*A*1*1*1', { from: 'VAN' }) + ta1);
  await gateway.post('acks', ack('6~AK9*A*1*1*1', { from: 'OTHER', group: 'OTHER*US' }));
  await gateway.reaches('acks', ({ dead, dropped }) => dead === 2 && dropped === 5);
  await counts('invoices', { accepted: 2, rejected: 2, overdue: 2 });
  const letters = (await gateway.call('/api/routes/acks/dead')).body.entries;
  expect(letters.map(({ error }) => error).sort()[1]).toMatch(
    /997 for the IN group 77 from "US" to "SHOP" matches nothing/,
  );
  expect(await controls('state=overdue&partner=SHOP')).toEqual(['6', '5']);
  expect([await controls('partner=OTHER'), await controls('control=004')]).toEqual([[], ['4']]);
  const { next } = await get('acknowledgements?limit=4', 'AcknowledgementPage');
  expect(await controls(`next=${next}`)).toEqual(['2', '1']);

  const [{ batch }] = await list('control=1');
  expect((await post(`acknowledgements/${batch}/resend`)).body).toMatchObject({ count: 1 });
  await counts('invoices', { rejected: 1, overdue: 3 });
  const { deliveries } = await get(`trace/${message}.1`, 'Trace');
  expect(deliveries[0].acknowledgement).toMatchObject({ control: '7', state: 'overdue' });
  expect((await post(`acknowledgements/${(await list('control=4'))[0].batch}/dismiss`)).body).toEqual({ count: 1 });
  expect((await post('acknowledgements/dismiss', { route: 'invoices', state: 'overdue' })).body).toEqual({ count: 3 });
  expect([(await gateway.status('invoices')).troubles, await list('open=true')]).toEqual([[], []]);

  await gateway.post('rechnungen', invoices(2, { type: 'INVOIC', version: 'D:96A', receiver: 'MARKT', segments: [] }));
  await counts('rechnungen', { awaited: 1 });
  const uci = "UCI+1+US+MARKT+7'UCM+000001+INVOIC:D:96A:UN+4+13";
  await gateway.post('contrl', `UNB+UNOA:2+MARKT+US+270105:1200+9'UNH+1+CONTRL:D:3:UN'${uci}'UNT+4+1'UNZ+1+9'`);
  await counts('rechnungen', { partial: 1 });
  expect(await list('route=rechnungen')).toMatchObject([{ receiver: 'MARKT', rejected: 1 }]);
});

test('acknowledgements are ordinary items where nothing awaits one, and users see only their routes', async () => {
  const site = await system({ routes: { orders: ORDERS } });
  let gateway = await site.start();
  await gateway.post('orders', ack('1~AK9*A*1*1*1'));
  await gateway.reaches('orders', ({ destinations }) => destinations.sap.delivered === 1);
  await gateway.kill();

  const users = {
    ann: { token: 'ann', role: 'operator' },
    bob: { token: 'bob', role: 'operator', routes: ['orders'] },
  };
  const orders = { ...ORDERS, read: { format: 'x12', passUnmatched: true } };
  site.configure({
    server: { users },
    routes: { orders, invoices: sending('x12', '1h', { folder: { path: 'out' } }) },
  });
  gateway = await site.start();
  const as = async (user, path) => gateway.call(`/api/${path}`, { headers: { authorization: `Bearer ${user}` } });
  await gateway.post('orders', ack('5~AK9*A*1*1*1'));
  await gateway.post('invoices', invoices(1) + invoices(1, { type: '997' }));
  await until('the deliveries', async () => (await as('ann', 'routes/invoices')).body.destinations.out.delivered === 2);
  await until('the second 997', () => site.list('sap').length === 2);
  const { entries } = (await as('ann', 'acknowledgements')).body;
  expect(entries).toMatchObject([{ type: '810' }]);
  for (const path of ['acknowledgements', 'acknowledgements?control=1', 'search?q=1'])
    expect((await as('bob', path)).body.entries).toEqual([]);
  expect((await as('bob', `acknowledgements/${entries[0].batch}`)).status).toBe(404);
});

test('on Cluster, a route that answers its own interchanges settles them, and dead answers can be corrected', async () => {
  const partner = await receiver(async ({ body }) => {
    if (!String(body).includes('*UNANSWERED')) await operator.gateway.post('orders', body);
    return {};
  });
  const operator = await started(
    {
      routes: {
        invoices: sending('x12', '1h', { batch: { message: true }, http: { url: partner.url } }),
        orders: {
          ...ORDERS,
          read: { format: 'x12', acknowledge: { to: 'acks' }, loops: { AK2: ['AK5'] } },
          drop: 'type != "810"',
          to: { ...ORDERS.to, acks: { http: { url: partner.url } } },
        },
      },
    },
    { server: await startCluster() },
  );
  const { gateway, post, counts } = operator;
  await gateway.post('invoices', invoices(2));
  await counts('invoices', { accepted: 1 });
  await gateway.reaches('orders', ({ dropped }) => dropped === 1);

  for (let sent = 0; sent < 2; sent++)
    await gateway.post('invoices', invoices(1, { receiver: 'UNANSWERED', groupReceiver: 'UNANSWERED' }));
  await counts('invoices', { awaited: 2 });
  const answer = ack('1~AK9*A*1*1*1', { from: 'UNANSWERED', group: 'UNANSWERED*US' });
  const ta1 = `${isa('UNANSWERED')}TA1*000000002*270105*1200*R*006~`;
  const ids = [];
  for (const text of [answer.replace('*P*>', '*T*>'), answer.replace('GE*1', 'GE*2'), ta1])
    ids.push((await gateway.post('orders', text)).body.id);
  await gateway.reaches('orders', ({ dead }) => dead === 3);
  expect((await gateway.call(`/api/routes/orders/dead/${ids[0]}.1`)).body.error).toMatch(
    /the test 997 .* sent as a test/,
  );
  await counts('invoices', { awaited: 2 });

  const corrections = { [ids[1]]: answer, [ids[2]]: `${ta1}IEA*0*9~` };
  for (const [id, content] of Object.entries(corrections))
    expect((await post(`routes/orders/dead/${id}/correct`, { content })).body).toMatchObject({ count: 1 });
  await counts('invoices', { awaited: 0, accepted: 2, rejected: 1 });
  expect(partner.arrivals.filter(({ body }) => String(body).includes('ST*997'))).toHaveLength(1);
});
