import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { audit } from '../chaos/audit';
import { loadOf } from '../chaos/load';
import { planOf } from '../chaos/plan';
import { tradeOf } from '../chaos/trading/load';
import { HABITS } from '../testing/sftp-gateway';
import { evidenceOfFailures } from './support/chaos-evidence';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-'));
const chaos = (...args) =>
  spawnSync(process.execPath, [path.join(__dirname, '../chaos/run.js'), ...args], {
    encoding: 'utf8',
    env: { ...process.env, TMPDIR: folder },
  });

let run, clean, unstaged;

beforeAll(() => {
  run = chaos('--seeds', '3,10', '--parallel', '2', '--keep');
  [unstaged, clean] = [3, 10].map((seed) => {
    const [, evidence] = new RegExp(`evidence: (.*seed-${seed})$`, 'm').exec(run.stdout) ?? [];
    return evidence && JSON.parse(fs.readFileSync(path.join(evidence, 'record.json'), 'utf8'));
  });
}, 500_000);

afterAll(() => run?.status === 0 && fs.rmSync(folder, { recursive: true, force: true }));

test('the promises hold on a small store with a spill, and on Sentinel with a small backlog', () => {
  if (run.status !== 0) throw new Error(`${run.stdout}${run.stderr}\n${evidenceOfFailures(run.stdout)}`);
  expect(run.stdout + run.stderr).toMatch(/^2 seeds, 2[01]\d,\d{3} items, [23]\d faults[^]*No violations/m);
  for (const kind of ['kill', 'freeze', 'store killed', 'failover', 'configuration changed', 'correct', 'discard'])
    expect(run.stdout).toMatch(new RegExp(`\\d ${kind}\n`));
  expect(run.stdout).toMatch(/2 route added\n +2 route removed\n/);
});

test('a seed always gives the same plan and load', () => {
  const chosen = (seed) => JSON.stringify([planOf(seed), loadOf(planOf(seed)), tradeOf(planOf(seed))]);
  expect([chosen(1) === chosen(1), chosen(1) === chosen(2)]).toEqual([true, false]);
});

test("the first ten seeds have every kind of change, and every habit of a partner's server", () => {
  const setups = Array.from({ length: 10 }, (_, at) => planOf(at + 1).setup);
  const habits = setups.flatMap(({ routes, destinations }) =>
    [...routes, ...destinations].flatMap((part) => part.habits ?? []),
  );
  expect(new Set(habits)).toEqual(new Set(HABITS));
  expect(new Set(setups.flatMap(({ changes }) => changes))).toEqual(
    new Set(['folder.path', 'after', 'batch', 'write', 'destination renamed', 'route renamed']),
  );
});

test.each([
  ['--seeds', '9-1'],
  ['--seeds', ''],
  ['--parallel', '0'],
  ['--sedes', '1'],
])('%s "%s" is refused', (...args) => {
  expect(chaos(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining('Usage') });
});

const at = (record, name) => record.deliveries.filter(({ destination, taken }) => destination === name && taken);
const linesOf = ({ body }) => body.split(/(?<=\n)/);
const numberOf = (line) => Number(JSON.parse(line).n);
/** The `n` of the items that the operator's actions were about. */
const touchedIn = ({ actions }) =>
  new Set(actions.flatMap(({ letters, batches }) => (letters ?? batches).flatMap(({ items }) => items)));
const again = (name, changes) => (record) => record.deliveries.push({ ...at(record, name)[0], ...changes });

describe('in the record of a real run, the auditor catches', () => {
  /** Rewrites a file that has several items of one message, and room for more. */
  const inFile = (change) => (record) => {
    const message = record.files.find(
      ({ route, broken, items }) => route === 'lines' && !broken && items.length > 1000,
    );
    const touched = touchedIn(record);
    const untouched = new Set(message.items.flatMap(({ n }) => (touched.has(n) ? [] : n)));
    const ofMessage = (line) => untouched.has(numberOf(line));
    const file = at(record, 'files').find((delivery) => linesOf(delivery).filter(ofMessage).length > 1);
    const lines = linesOf(file);
    change(lines, ...lines.flatMap((line, index) => (ofMessage(line) ? index : [])).slice(0, 2));
    file.body = lines.join('');
  };
  const together = (name, count) => (record) => {
    for (const call of at(record, name).slice(0, count)) Object.assign(call, { atMs: -5000, answeredMs: -4990 });
  };
  const crossReplies = ({ requests }) => {
    const [one, other] = requests.filter(({ answers }) => answers.at(-1).status === 200);
    [one.answers, other.answers] = [other.answers, one.answers];
  };
  const fromBrokenEnvelope = (record) => {
    const item = { n: 0, key: 'north' };
    record.files = [...record.files, { route: 'envelopes', broken: true, items: [item] }];
    record.deliveries.push({ destination: 'sets', id: 'new', taken: true, body: `${JSON.stringify(item)}\n` });
  };
  /** A replay that got no answer may account for one more arrival, so there are enough for any. */
  const underOtherKeys = (record) => {
    for (let n = 0; n <= record.actions.length; n++) again('calls', { id: `other ${n}` })(record);
  };
  const violationsAfter = (plant) => {
    const copies = (list) => list.map((entry) => ({ ...entry }));
    const record = {
      ...clean,
      deliveries: copies(clean.deliveries),
      requests: copies(clean.requests),
      status: copies(clean.status),
    };
    plant(record);
    return audit(record).violations;
  };

  test('nothing that is not there', () => {
    expect(violationsAfter(() => undefined)).toEqual([]);
    expect(violationsAfter(again('calls', { atMs: 1e9 }))).toEqual([]);
  });

  test.each([
    ['a loss', 'promise 1, lost', inFile((lines, a) => lines.splice(a, 1))],
    ['a repeat', 'promise 6, repeated', inFile((lines, a) => lines.splice(a, 0, lines[a]))],
    ['a swap', 'promise 5, out of order', inFile((lines, a, b) => ([lines[a], lines[b]] = [lines[b], lines[a]]))],
    [
      'a rounded number',
      'promise 8, altered',
      inFile((lines, a) => (lines[a] = lines[a].replace(/\d{18}\.\d+/, Number))),
    ],
    ['a lost zero', 'promise 8, altered', inFile((lines, a) => (lines[a] = lines[a].replace('"code":"0', '"code":"')))],
    ['a file that is cut', 'promise 6, not whole', inFile((lines) => lines.push('{"n":'))],
    ['a file that came twice', 'promise 6, repeated', again('files', {})],
    ['a call repeated under another key', 'promise 6, repeated', underOtherKeys],
    ['a call repeated with other bytes', 'promise 2, changed', again('calls', { body: '{}\n' })],
    ['an item of a broken envelope', 'promise 4', fromBrokenEnvelope],
    ['a missing dead letter', 'promise 2, miscounted', ({ status }) => status[0].dead--],
    ['too many calls at once', 'promise 7, over concurrency', together('calls', 3)],
    ['too many calls in a period', 'promise 7, over the rate', together('pings', 41)],
    ["another caller's reply", 'promise 8, wrong reply', crossReplies],
  ])('%s', (_, violation, plant) => {
    expect(violationsAfter(plant)).toContainEqual(expect.stringContaining(violation));
  });
});

describe('among changes, stalls, partners and operators, the auditor', () => {
  /** A copy of a record without its large routes, which are slow to audit. */
  const smallPartOf = (record) => {
    const isSmall = (route) => route !== 'lines' && route !== 'envelopes';
    const small = (list) => list.filter(({ route }) => isSmall(route));
    const { routes, destinations, ...setup } = record.plan.setup;
    const large = destinations.filter(({ route }) => !isSmall(route)).map(({ name }) => name);
    return structuredClone({
      ...record,
      plan: {
        setup: { ...setup, routes: routes.filter(({ name }) => isSmall(name)), destinations: small(destinations) },
      },
      files: small(record.files),
      requests: small(record.requests),
      deliveries: record.deliveries.filter(({ destination }) => !large.includes(destination)),
      actions: small(record.actions),
    });
  };
  const violationsAfter = (plant, from = clean) => {
    const record = smallPartOf(from);
    plant(record);
    return audit(record).violations;
  };

  const ORDER = { n: 0, key: 'new', lane: 'invalid', amount: '1', code: '007', text: 'a' };
  const CORRECTED = { ...ORDER, lane: 'order', code: 'corrected' };
  const LETTERS = [{ id: 'orders-new.1', items: [0], error: 'refused' }];
  const DONE = { route: 'orders', status: 200, answer: { count: 1 } };
  const onLetter = (kind, more?) => ({ ...DONE, kind, letters: LETTERS, ...more });
  const onBatch = (kind, batch?, more?) => ({
    ...DONE,
    kind,
    batches: [{ id: 'new', destination: 'crm', items: [0], ...batch }],
    ...more,
  });
  const [retry, discard, resend] = ['retry', 'discard', 'resend'].map((kind) => onLetter(kind));
  const correct = onLetter('correct', { corrections: [CORRECTED] });
  const [replay, unanswered] = [onBatch('replay'), onBatch('replay', {}, { status: 0, answer: undefined })];

  /** Adds an order that `crm` rejects at first, what the operator did about it, and the items that `crm` then took. */
  const order =
    (actions, taken, { item = ORDER, resent = false, invoices = 1 } = {}) =>
    (record) => {
      const request = { route: 'orders', source: 'new', items: [item], answers: [{ status: 202 }] };
      record.requests.push(request, ...(resent ? [{ ...request, resend: 1 }] : []));
      record.actions.push(...actions);
      const interchange = (n) => `ISA${'*'.repeat(13)}new${n}~REF*0*new*1*007~IEA*1*new${n}~`;
      const bodies = {
        crm: taken.map((version) => `${JSON.stringify(version)}\n`),
        invoices: Array.from({ length: invoices }, (_, n) => interchange(n)),
      };
      const { destinations } = record.status.find(({ name }) => name === 'orders');
      for (const [destination, list] of Object.entries<string[]>(bodies)) {
        record.deliveries.push(...list.map((body, n) => ({ destination, id: `new ${n}`, taken: true, body })));
        destinations[destination].delivered += list.length;
      }
    };
  const UNKNOWN = { ...ORDER, lane: 'unknown' };
  const skip = onBatch('skip failing', { state: 'pending' });

  const lateFile = (record, route) => record.files.findLast((file) => file.route === route && file.afterChange);
  const holding = (record, name, { amount }) => at(record, name).filter(({ body }) => body.includes(amount));
  const lateRows = (record) =>
    holding(
      record,
      'rows',
      lateFile(record, 'uploads').items.find(({ bad }) => !bad),
    )[0];
  const found = (record, file) => record.found.find(({ hash }) => hash === file.hash);
  const stalled = (record) => record.files.find(({ route, stalls }) => route === 'uploads' && stalls);
  /** Changes each file that has the last good item of a stalled writer. */
  const afterStall = (change) => (record) => {
    const item = stalled(record).items.findLast(({ bad }) => !bad);
    for (const file of holding(record, 'rows', item)) change(file, item, record);
  };
  const upload = (changes) => (record) => {
    const [first] = at(record, 'returns').filter(({ body }) => body !== '');
    record.actions = record.actions.filter(({ kind }) => !/^retry.*held/.test(kind));
    record.deliveries.push({ ...first, ...changes(first) });
  };

  test.each([
    ['an order that was retried', order([retry], [ORDER])],
    ['one that was corrected', order([correct], [CORRECTED])],
    ['one that was discarded', order([discard], [])],
    ['one that was discarded, and sent again', order([resend], [ORDER])],
    ['one that was skipped, and retried', order([skip, retry], [UNKNOWN], { item: UNKNOWN })],
    ['a replay', order([retry, replay], [ORDER, ORDER])],
    ['a replay without an answer that was made', order([retry, unanswered], [ORDER, ORDER])],
    ['one that was not', order([retry, unanswered], [ORDER])],
  ])('accepts %s', (_, plant) => {
    expect(violationsAfter(plant)).toEqual([]);
  });

  test.each([
    ['a retry that is lost', 'promise 1, lost', order([retry], [])],
    ['a retry that came twice', 'promise 6, repeated', order([retry], [ORDER, ORDER])],
    ['a correction that is lost', 'promise 1, lost', order([correct], [])],
    ['the original in place of its correction', 'promise 8, altered', order([correct], [ORDER])],
    ['a discarded item', 'discarded, yet delivered', order([discard], [ORDER])],
    ['a discarded letter that came back', 'listed again', order([discard, discard], [])],
    ['a resend that is left out', 'promise 1, lost', order([resend], [])],
    ['a resend at a destination that had it', 'promise 6, repeated', order([resend], [ORDER], { invoices: 2 })],
    ["a sender's repeat", 'promise 6, repeated', order([retry], [ORDER, ORDER], { resent: true })],
    ['a replay that is lost', 'not replayed', order([retry, replay], [ORDER])],
    ['a replay that came twice', 'promise 6, repeated', order([retry, replay], [ORDER, ORDER, ORDER])],
    ['a replay of more items', 'miscounted: replay', order([retry, { ...replay, answer: { count: 2 } }], [ORDER])],
    ['a dead letter that nothing explains', 'dead without a reason', order([retry], [UNKNOWN], { item: UNKNOWN })],
    ['a held batch that nothing explains', 'held without', order([onBatch('retry held', { state: 'held' })], [])],
    ['an action on more than was shown', 'more than', order([onLetter('discard all', { answer: { count: 2 } })], [])],
    ['a correction that yields nothing', 'unusable', order([onLetter('correct to nothing')], [])],
    ['a whole message for one row', 'unusable', order([onLetter('correct with the whole message')], [])],
    ['a good correction that is refused', 'wrongly refused', order([{ ...correct, status: 422 }], [])],
    ['an action that fails', 'wrongly refused', order([{ ...retry, status: 500 }], [])],
    [
      'a control number that two routes used',
      'control number used twice',
      (record) => {
        const [invoice, notice] = ['invoices', 'notices'].map((name) => at(record, name)[0]);
        notice.body = notice.body.replaceAll(`*${notice.body.split('*')[13]}`, `*${invoice.body.split('*')[13]}`);
      },
    ],
    ['an interchange that is cut', 'not whole', (record) => (at(record, 'notices')[0].body += 'ISA')],
    ['a file in the old folder', 'old settings', (record) => (lateRows(record).folder = 'earlier')],
    [
      'a file in the old format',
      'old settings',
      (record) => {
        const body = `${JSON.stringify(lateFile(record, 'uploads').items[0])}\n`;
        Object.assign(lateRows(record), { id: 'old.ndjson', body });
      },
    ],
    ['a file of two formats', 'not whole', (record) => (lateRows(record).body += `${JSON.stringify(ORDER)}\n`)],
    [
      'a file archived under the old `after`',
      'misplaced',
      (record) => (found(record, lateFile(record, 'documents')).place = 'archive'),
    ],
    ['a stalled file archived in part', 'never written', (record) => (found(record, stalled(record)).hash = 'part')],
    [
      'what a writer wrote after its stall, if it is lost',
      'promise 1, lost',
      afterStall((file, _, { deliveries }) => deliveries.splice(deliveries.indexOf(file), 1)),
    ],
    [
      'a value that a stall cut',
      'promise 8, altered',
      afterStall((file, { amount }) => (file.body = file.body.replace(amount, amount.slice(0, 5)))),
    ],
    ['content that a server collected under a hidden name', 'hidden name', upload(() => ({ id: '.millrace-1.tmp' }))],
    ['a staged upload that came twice', 'promise 6, repeated', upload(() => ({}))],
  ])('catches %s', (_, violation, plant) => {
    expect(violationsAfter(plant)).toContainEqual(expect.stringContaining(violation));
  });

  const fileOf = (record, name, text) => at(record, name).find(({ body }) => body.includes(text));
  const rewrite = (name, text, other) => (record) => {
    const file = fileOf(record, name, text);
    file.body = file.body.replace(text, other);
  };
  const lose = (name, text) => (record) => {
    const { id } = fileOf(record, name, text);
    record.deliveries = record.deliveries.filter((one) => one.destination !== name || one.id !== id);
  };
  const twice = (name) => again(name, { id: 'new' });
  const deliverMiscounted = (record) => {
    const { n } = record.interchanges.flatMap(({ items }) => items).find(({ miscounted }) => miscounted);
    again('x12-sets', { id: 'new', body: `{"REF02":"${n}"}\n` })(record);
  };
  const listed = (state, changes) => (record) =>
    Object.assign(
      record.awaited.find((one) => one.state === state),
      changes,
    );
  const statusOf = (record, route) => record.status.find(({ name }) => name === route);
  const counts = (record) => statusOf(record, 'x12-outbound').destinations['x12-bills'].acknowledgements;
  const reload = (kind, more) => (record) => record.faults.push({ kind, ...more });
  const answered = (answer) => (record) => record.requests[0].answers.unshift({ wasSteady: true, ...answer });
  /** Changes the file with the note that was sent after the last reload. */
  const lastLedger = (change) => (record) => {
    const [file] = holding(record, 'ledger', record.requests.find(({ needs }) => needs === 2).items[0]);
    file.body = change(file.body);
  };

  test.each([
    ['a group without a 997', 'not acknowledged', lose('x12-acks', 'AK1')],
    ['a missing TA1', 'not acknowledged: the TA1', lose('x12-acks', 'TA1')],
    ['a missing CONTRL', 'not acknowledged: the CONTRL', lose('edifact-acks', 'UCI')],
    ['a second acknowledgement', 'acknowledged twice', twice('x12-acks')],
    ['a miscounted set that is accepted', 'wrong codes', rewrite('x12-acks', 'K5*R*4', 'K5*A')],
    ['a broken envelope that is accepted', 'wrong codes', rewrite('edifact-acks', 'HUB+4+13', 'HUB+7')],
    ['an acknowledgement of something else', 'stray', rewrite('x12-acks', 'AK1*PO*', 'AK1*FA*9')],
    ['an acknowledgement that is cut', 'not whole', rewrite('x12-acks', 'IEA', '')],
    ['an accepted set that is lost', 'promise 1, lost', lose('x12-sets', 'REF')],
    ['one that came twice', 'promise 6, repeated', twice('edifact-sets')],
    ['a rejected set that is delivered', 'not accepted, yet delivered', deliverMiscounted],
    ['an invoice that is lost', 'promise 1, lost', lose('x12-bills', 'REF')],
    ['an interchange under two keys', 'control number used twice', twice('x12-bills')],
    ['one with other bytes under its key', 'promise 2, changed', again('x12-bills', { body: '', taken: false })],
    ['an answer that is lost', 'wrong state', listed('accepted', { state: 'overdue' })],
    ['an interchange that never gets overdue', 'wrong state', listed('overdue', { state: 'awaited' })],
    ['a rejection of other documents', 'wrong state', listed('partial', { rejected: 3 })],
    [
      'an interchange that was never sent',
      'listed for',
      ({ awaited }) => awaited.push({ ...awaited[0], control: '0' }),
    ],
    ['a wrong count of a state', 'interchanges overdue', (record) => counts(record).overdue++],
    ['a repeated answer that is counted', 'ever partial', (record) => counts(record).ever.partial++],
    ['an answer that matched nothing', 'answers matched', (record) => statusOf(record, 'x12-inbound').dropped--],
    ['a dead interchange too many', 'dead letters in x12', (record) => statusOf(record, 'x12-inbound').dead++],
    ['a batch of two layouts', 'mixes two layouts', lastLedger((body) => `${body}1;north;1;007\r\n`)],
    ['the old layout after a reload', 'old settings', lastLedger((body) => body.replaceAll('|', ';'))],
    ['work that was lost with its route', 'never reached extras', lose('extras', 'amount')],
    ['a removed route that is served', 'yet served', reload('route removed', { afterRemoval: [404, 202] })],
    [
      'a good configuration that is refused',
      'wrongly refused',
      reload('route added', { outcomes: [{ outcome: 'refused' }] }),
    ],
    [
      'a wrong one that is taken',
      'wrongly reloaded',
      reload('reload refused', { outcomes: [{ outcome: 'reloaded' }] }),
    ],
    ['a reload that fails', 'answered with 500', reload('route added', { status: 500 })],
    ['a connection that a running gateway breaks', 'dropped', answered({ status: 0, body: 'socket hang up' })],
    ['a request that it turns away', 'dropped', answered({ status: 503, body: 'This gateway is shutting down.' })],
  ])('catches %s', (_, violation, plant) => {
    expect(violationsAfter(plant)).toContainEqual(expect.stringContaining(violation));
  });

  test('accepts a repeat or a part with `staging: none`, but no other name, other bytes or a part alone', () => {
    const after = (plant) => violationsAfter(plant, unstaged).join('\n');
    expect(after(upload(() => ({})))).toBe('');
    expect(after(upload(({ body }) => ({ body: body.slice(0, 9) })))).toBe('');
    expect(after(upload(({ body }) => ({ body: ` ${body}` })))).toContain('promise 2, changed');
    expect(after(upload(({ body }) => ({ id: 'other', body: body.slice(0, 9) })))).toContain('promise 6, not whole');
    expect(after(upload(() => ({ id: 'other' })))).toMatch(/promise 6, repeated|miscounted/);
  });
});
