// Why a batch waits, trying it now, and what came of a retry. Each test has a route and a receiver of its own.

import * as schemas from '../../apps/gateway/src/api/schemas';
import { install } from '../../testing/millrace';
import { startReceiver } from '../../testing/receiver';
import { ndjson, range, until } from '../support/system';

const single = { key: 'key', batch: { count: 1 } };
const slowly = { retry: { delay: '1h', maxDelay: '1h' } };
const results = { each: '$', ok: 'ok', error: 'error' };
const DESTINATIONS = {
  paused: single,
  hanging: { ...single, concurrency: 1 },
  limited: { ...single, rate: '1/h' },
  held: { ...single, onRefusal: 'hold' },
  refused: { ...single, onRefusal: 'hold', retry: { delay: '1ms', maxDelay: '1ms' } },
  backoff: { ...single, ...slowly },
  asked: { ...single, concurrency: 1 },
  down: { ...single, ...slowly, concurrency: 1 },
  tired: { batch: { count: 1 }, retry: { delay: '1ms', maxDelay: '1ms', attempts: 30 } },
  'tired-run': { retry: { attempts: 1 } },
  results: { batch: { message: true }, http: { results } },
  'odd-results': { batch: { message: true }, http: { results } },
  run: slowly,
  dying: { key: 'key', batch: { message: true }, http: { results } },
  windowed: { key: 'key', batch: { window: '1h' }, http: { results } },
};

const receivers = {};
let site, gateway;

beforeAll(async () => {
  const routes = {};
  for (const [name, settings] of Object.entries({ ...DESTINATIONS, unserved: single })) {
    const { url } = (receivers[name] = await startReceiver());
    const to = { out: { ...settings, http: { url, ...settings['http'] } } };
    routes[name] = { from: [{ http: {} }], read: { format: 'ndjson' }, to };
  }
  routes['paused'].to.copy = { ...single, http: { url: receivers['paused'].url } };
  site = await install({ routes });
  const served = ['--route', Object.keys(DESTINATIONS).join(',')];
  [gateway] = await Promise.all([site.start('gateway,splitter,repository'), site.start('delivery', { args: served })]);
});

afterAll(async () => {
  await site?.close();
  await Promise.all(Object.keys(receivers).map((name) => receivers[name].stop()));
});

const send = async (route, items) => (await gateway.post(route, ndjson(items))).body.id;
const keyed = (...keys) => keys.map((key, n) => ({ key, n }));
const trace = async (id) => schemas.Trace.strict().parse((await gateway.call(`/api/trace/${id}`)).body);
const cli = (...args) => site.run(...args, '--url', gateway.url);
const outcomes = ({ events }) =>
  events.flatMap(({ event, items }) => (/delivered|refused|failed|answered/.test(event) ? `${event} ${items}` : []));

async function list(route, state, more = '') {
  return schemas.BatchPage.parse((await gateway.call(`/api/routes/${route}/batches?state=${state}${more}`)).body)
    .entries;
}

function post(path, body = {}) {
  return gateway.call(`/api/${path}`, { method: 'POST', body: JSON.stringify(body), headers: { prefer: 'wait=30' } });
}

/** Gives the route's pending batches once they wait for these things, in any order. */
function waiting(route, reasons, more?) {
  const seen = async () => (await list(route, 'pending', more)).map(({ waitsFor }) => waitsFor);
  return until(
    async () => `${reasons}, at ${await seen()}`,
    async () => {
      const batches = await list(route, 'pending', more);
      return String(batches.map(({ waitsFor }) => waitsFor).sort()) === String(reasons.toSorted()) && batches;
    },
  );
}

describe('a batch says that it waits', () => {
  test('for a paused route or destination, and so does its item', async () => {
    await post('routes/paused/pause');
    const message = await send('paused', keyed('a', 'a'));
    const [first] = await waiting('paused', ['pause', 'pause'], '&destination=out');
    expect(first).toMatchObject({ destination: 'out', cause: 'An operator has paused the route.' });
    expect(await post(`batches/${first.id}/retry`)).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining('paused the route') },
    });

    await post('routes/paused/resume', { destination: 'copy' });
    await gateway.reaches('paused', ({ destinations }) => destinations.copy.delivered === 2);
    expect((await trace(`${message}.2`)).deliveries).toMatchObject([
      { state: 'pending', waitsFor: 'pause', cause: 'An operator has paused the destination out.' },
      { state: 'delivered' },
    ]);
  });

  test('for a receiver that hangs, whether it is the call, of its key or of another', async () => {
    receivers['hanging'].answer = () => new Promise(() => {});
    await send('hanging', keyed('a', 'a', 'b'));
    const batches = await until('the silence to be named', async () => {
      const found = await waiting('hanging', ['answer', 'batch', 'concurrency']);
      return found.every(({ cause }) => /\d+ s\.$/.test(cause)) && found;
    });
    const of = (reason) => batches.find(({ waitsFor }) => waitsFor === reason);
    expect(of('answer').id).toBe(receivers['hanging'].arrivals[0].headers['idempotency-key']);
    expect(of('answer').cause).toMatch(/^It is being sent, and the receiver has not answered for/);
    expect(of('batch').cause).toContain(`behind ${of('answer').id}`);
    expect(of('concurrency').cause).toMatch(/^The one call that concurrency allows is under way/);
  });

  test('for its rate, and until when', async () => {
    await send('limited', keyed('a', 'b'));
    const [{ cause, retryAt, id }] = await waiting('limited', ['rate']);
    expect(cause).toBe('The rate of out, 1 in 60 min, is used up.');
    expect(Date.parse(retryAt) - Date.now()).toBeGreaterThan(3_000_000);
    expect((await post(`batches/${id}/retry`)).status).toBe(409);
  });

  test('for a process with the delivery role', async () => {
    await send('unserved', keyed('a'));
    expect((await waiting('unserved', ['worker']))[0].cause).toMatch(/No running process has the delivery role/);
  });

  test('behind a held one, whose retry says that it is held again, and whose skip keeps the answer', async () => {
    receivers['held'].answer = () => ({ status: 422, body: 'period closed' });
    const message = await send('held', keyed('a', 'a'));
    await gateway.reaches('held', ({ heldBatches }) => heldBatches === 1);
    const [{ id }] = await list('held', 'held', '&destination=out');
    const cause = expect.stringMatching(`behind ${id}, which is held: .*period closed`);
    expect((await trace(`${message}.2`)).deliveries).toMatchObject([{ state: 'pending', behind: id, cause }]);
    const [item, batches] = await Promise.all([cli('trace', `${message}.2`), cli('batches', 'waiting', 'held')]);
    expect([item.stdout, batches.stdout]).toEqual([cause, cause]);

    expect((await post('routes/held/held/retry')).body.outcome).toMatchObject({
      ...{ held: 1, delivered: 0 },
      text: expect.stringMatching(/^It is held again \(.*period closed/),
    });
    await post(`batches/${id}/skip`);
    await gateway.reaches('held', ({ dead }) => dead === 1);
    expect((await trace(`${message}.1`)).dead.error).toMatch(/skipped its batch.*422.*period closed/);
  });
});

describe('a batch is tried now', () => {
  test('in backoff, and the answer says whether it failed again', async () => {
    receivers['backoff'].answer = () => ({ status: 500, body: 'asleep' });
    await send('backoff', keyed('a'));
    const [{ id, cause }] = await waiting('backoff', ['backoff']);
    expect(cause).toMatch(/next attempt.*500.*asleep/);
    const { stdout } = await cli('retry', 'backoff', id, '--wait', '30');
    expect(stdout).toMatch(/^Retried 1 batch\.\nIt failed, and waits for another attempt \(500.*asleep/);
    receivers['backoff'].answer = () => 200;
    expect((await post(`batches/${id}/retry`)).body.outcome).toMatchObject({ delivered: 1, text: 'It was delivered.' });
    expect(receivers['backoff'].arrivals).toHaveLength(3);
    expect((await trace(id)).events.find(({ event }) => event === 'retried').actor).toEqual(expect.any(String));
  });

  test('during a Retry-After that another batch got, and ahead of the others of its group', async () => {
    const erp = receivers['asked'];
    erp.answer = ({ items }) => (items[0].key === 'd' ? 200 : { status: 429, headers: { 'retry-after': '3000' } });
    await send('asked', keyed('a'));
    await waiting('asked', ['retry-after']);
    await send('asked', keyed('b', 'c', 'd'));
    const { id, cause, failing } = (await waiting('asked', Array(4).fill('retry-after'))).find(
      ({ key }) => key === 'd',
    );
    expect([cause, failing]).toEqual([expect.stringMatching(/Retry-After.*429/), undefined]);
    expect((await post(`batches/${id}/retry`)).body.outcome.delivered).toBe(1);
    expect(erp.taken()).toEqual([{ key: 'd', n: 2 }]);
  });

  test('in an outage, though it has not failed itself', async () => {
    const erp = receivers['down'];
    erp.answer = ({ items }) => (items[0].key === 'late' && erp.isUp ? 200 : 503);
    await send('down', keyed(...'abcde'));
    await waiting('down', Array(5).fill('outage'));
    await send('down', keyed('late'));
    const { id, cause } = (await waiting('down', Array(6).fill('outage'))).find(({ key }) => key === 'late');
    expect(cause).toMatch(/receiver is down.*503/);
    erp.isUp = true;
    expect((await post(`batches/${id}/retry`)).body).toMatchObject({ count: 1, outcome: { delivered: 1 } });
  });
});

describe('the history of a batch', () => {
  test('says how many of its attempts it does not list', async () => {
    receivers['tired'].answer = () => 500;
    await send('tired', keyed('a'));
    await gateway.reaches('tired', ({ heldBatches }) => heldBatches === 1);
    const { batch, events } = await trace((await list('tired', 'held'))[0].id);
    expect(batch.attempts).toBe(30);
    const names = events.map(({ event }) => event).slice(2);
    expect(names).toEqual([...Array(9).fill('failed'), 'omitted', ...Array(10).fill('failed'), 'held']);
    expect(events.find(({ event }) => event === 'omitted').detail).toMatch(/^11 events are not listed/);
  });

  test("gives the receiver's answer to an item that is held out of a run, and skipped", async () => {
    receivers['tired-run'].answer = ({ items }) => (items[0].n === 1 ? { status: 500, body: 'no ledger' } : 200);
    const message = await send('tired-run', keyed('a', 'a', 'a'));
    await gateway.reaches('tired-run', ({ heldBatches }) => heldBatches === 1);
    const [{ id, cause }] = await list('tired-run', 'held');
    expect(cause).toMatch(/500.*no ledger/);
    await post(`batches/${id}/skip`);
    await gateway.reaches('tired-run', ({ dead }) => dead === 1);
    expect((await trace(`${message}.2`)).dead.error).toMatch(/skipped its batch.*500.*no ledger/);
  });

  test('does not give an earlier failure as the cause of a hold', async () => {
    const answers = [{ status: 500, body: 'no ledger' }];
    receivers['refused'].answer = () => answers.shift() ?? { status: 422, body: 'period closed' };
    await send('refused', keyed('a'));
    await gateway.reaches('refused', ({ heldBatches }) => heldBatches === 1);
    expect((await list('refused', 'held'))[0].cause).toMatch(/^the receiver refused it: 422.*period closed$/);
  });

  test('counts the item that the results rejected as refused', async () => {
    receivers['results'].answer = ({ items }) => ({ body: items.map(({ n }) => ({ ok: n !== 1, error: 'no stock' })) });
    const message = await send('results', keyed('a', 'a', 'a'));
    await gateway.reaches('results', ({ dead }) => dead === 1);
    const [batch] = await list('results', 'delivered');
    expect(batch).toMatchObject({ count: 3, delivered: 2, dead: 1 });
    expect(outcomes(await trace(batch.id))).toEqual(['delivered 2', 'refused 1']);
    expect(outcomes(await trace(`${message}.1`))).toEqual(['delivered 2']);
    expect(outcomes(await trace(`${message}.2`))).toEqual(['refused 1']);
  });

  test('does not call it delivered if its results could not be read', async () => {
    receivers['odd-results'].answer = () => ({ body: [{ ok: true }] });
    await send('odd-results', keyed('a', 'a'));
    await gateway.reaches('odd-results', ({ heldBatches }) => heldBatches === 1);
    expect(outcomes(await trace((await list('odd-results', 'held'))[0].id))).toEqual(['answered 2']);
  });

  test('counts each call of a run under its own outcome, and lists the run for what it did deliver', async () => {
    receivers['run'].answer = ({ items: [{ n }] }) => (n === 3 ? 422 : n === 6 ? 500 : 200);
    await send('run', keyed(...'aaaaaaaa'));
    await waiting('run', ['backoff', 'batch']);
    const [run] = await list('run', 'delivered');
    expect(run).toMatchObject({ state: 'replaced', count: 8, delivered: 5, dead: 1 });
    const { events } = await trace(run.id);
    const total = (name) => events.reduce((sum, { event, items }) => sum + (event === name ? items : 0), 0);
    expect(['delivered', 'refused', 'failed'].map(total)).toEqual([5, 1, 1]);
  });
});

describe('a retry of dead letters', () => {
  const rejecting = (isRejected) => (arrival) => ({
    body: arrival.items.map(({ n }) => ({ ok: !isRejected(n), error: 'no stock' })),
  });

  test('says which died again, on their way or at the receiver, and which were delivered', async () => {
    receivers['dying'].answer = rejecting(() => true);
    const message = await send('dying', [{ n: -1 }, ...range(24).map((n) => ({ key: 'a', n }))]);
    await gateway.reaches('dying', ({ dead }) => dead === 25);
    expect(await cli('dead', 'retry', 'dying', '--all', '--wait', '30')).toMatchObject({
      stdout: expect.stringMatching(/^Retried 25 dead letters\.\n25 died again \(the first: .*key/),
    });
    await gateway.reaches('dying', ({ dead }) => dead === 25);

    receivers['dying'].answer = rejecting((n) => n < 4);
    const { outcome } = (await post('routes/dying/dead/retry', { all: true })).body;
    expect(schemas.Mended.shape.outcome.parse(outcome)).toMatchObject({ dead: 5, delivered: 20, pending: 0 });
    const corrected = await post(`routes/dying/dead/${message}.1/correct`, { content: '{"key":"a","n":0}' });
    expect(corrected.body.outcome.text).toMatch(/^It died again \(.*no stock\)\.$/);
  });

  test('does not wait for a batch that stays open, and says so', async () => {
    const message = await send('windowed', [{ n: 0 }]);
    await gateway.reaches('windowed', ({ dead }) => dead === 1);
    const startMs = Date.now();
    const { body } = await post(`routes/windowed/dead/${message}.1/correct`, { content: '{"key":"a"}' });
    expect(body.outcome).toMatchObject({ pending: 1, text: 'It is not delivered yet (The batch is still open).' });
    expect(Date.now() - startMs).toBeLessThan(30_000);
    expect((await trace(`${message}.1`)).deliveries).toMatchObject([
      { waitsFor: 'seal', closesAt: expect.any(String) },
    ]);
  });
});
