import fs from 'node:fs';
import { makeCertificates } from '../../testing/certificates';
import { startMailServer } from '../../testing/mail-server';
import { reservePort } from '../../testing/ports';
import { MINUTE, ndjson, range, receiver, system, until } from '../support/system';

const SECRET_PATH = '/services/T0/B0/s3cretOfTheHook';

let smtp;
beforeAll(async () => (smtp = await startMailServer()));
afterAll(() => smtp.stop());

/** A webhook. `taken()` gives the alerts that it has answered with a 200. */
async function webhook(answer?) {
  const hook = await receiver(answer);
  const of = (kind) => hook.taken().filter((alert) => (alert.of ? `${alert.of} over` : alert.kind) === kind);
  const got = (kind) =>
    until(
      () => `an alert of kind ${kind} among ${JSON.stringify(hook.taken())}`,
      () => of(kind)[0],
    );
  return Object.assign(hook, { channel: { webhook: hook.url + SECRET_PATH }, of, got });
}

const mailTo = (...to) => ({ mail: { url: smtp.url, from: 'Millrace <millrace@example.com>', to } });
const mailsTo = async (address) => (await smtp.mails()).filter(({ To }) => To[0].Address === address);
const toFolder = { out: { batch: { window: '100ms' }, folder: { path: 'out' } } };
const posted = (to = toFolder) => ({ from: [{ http: {} }], read: { format: 'ndjson' }, to });
const act = (gateway, path, body?) =>
  gateway.call(`/api/routes/${path}`, { method: 'POST', body: JSON.stringify(body) });

test('two replicas tell each channel once of each cause and of its end, whatever the other channels do', async () => {
  const [chat, hung, flaky] = [await webhook(), await webhook(() => new Promise(() => undefined)), await webhook()];
  flaky.answer = ({ url }) => ({ status: 503, body: `cannot POST ${url}` });
  const erp = await receiver(({ body }) => ({ status: 500, body: `no stock for ${body}` }));
  const site = await system({
    server: { url: 'https://millrace.example.com' },
    notify: {
      hung: hung.channel,
      flaky: { ...flaky.channel, on: ['dead'] },
      events: chat.channel,
      mail: { ...mailTo('ops@example.com', 'gone@example.org'), routes: ['orders'] },
    },
    routes: {
      orders: posted({ erp: { key: 'name', retry: { delay: '50ms', maxDelay: '200ms' }, http: { url: erp.url } } }),
      invoices: posted(),
    },
  });
  const replicas = await Promise.all([site.start(), site.start()]);
  await replicas[0].post('orders', ndjson(range(10).map((n) => ({ name: `Lovelace ${n}` }))));
  await replicas[1].post('invoices', '{Lovelace\n'.repeat(2000));

  expect(await chat.got('outage')).toMatchObject({
    route: 'orders',
    text: expect.stringMatching(
      /^Millrace: Receiver down on orders\n.*erp.*answered 500.*\nhttps:\/\/millrace.example.com\/#\/routes\/orders\/waiting$/,
    ),
  });
  expect(await chat.got('dead')).toMatchObject({
    route: 'invoices',
    text: expect.stringContaining('2,000 dead letters'),
  });
  await until('a second attempt', () => flaky.arrivals.length >= 2);
  await until('a mail', async () => (await mailsTo('ops@example.com')).length > 0);
  const failing = async (gateway) =>
    Object.fromEntries((await gateway.call('/api/overview')).body.troubles.map((trouble) => [trouble.id, trouble]));
  await until('both failures to show', async () => {
    const found = await failing(replicas[0]);
    return found['channel:flaky'] && found['channel:mail'];
  });
  const { stdout } = await site.run('status', '--url', replicas[1].url);
  expect(stdout).toMatch(
    /^Alerts failing: Alerts wait for flaky, since .*\n +The webhook answered 503 Service Unavailable$/m,
  );
  expect(stdout).toMatch(/^Alerts failing: An alert to mail was refused.*\n.*refused gone@example.org/m);
  expect(stdout).not.toMatch(/s3cret|word-of-mail|for events/);
  expect((await replicas[0].call('/metrics')).body).toMatch(
    /^millrace_troubles\{kind="channel",severity="warning"\} [23]$/m,
  );

  await Promise.all(replicas.map((replica) => replica.kill('SIGTERM')));
  flaky.answer = () => 200;
  const [restarted] = await Promise.all([site.start(), site.start()]);
  await flaky.got('dead');
  await until('the end of its trouble', async () => !(await failing(restarted))['channel:flaky']);
  erp.answer = () => 200;
  expect((await act(restarted, 'invoices/dead/discard', { all: true })).status).toBe(200);
  await Promise.all([chat.got('outage over'), chat.got('dead over'), flaky.got('dead over')]);
  await until('two mails', async () => (await mailsTo('ops@example.com')).length >= 2);

  expect(
    chat
      .taken()
      .map(({ kind, route }) => `${kind} ${route}`)
      .sort(),
  ).toEqual(['dead invoices', 'outage orders', 'recovered invoices', 'recovered orders']);
  expect(flaky.taken().map(({ kind }) => kind)).toEqual(['dead', 'recovered']);
  expect(new Set(flaky.arrivals.slice(0, -1).map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
  const mails = await mailsTo('ops@example.com');
  expect(mails.map(({ Subject }) => Subject)).toEqual([
    'Millrace: Receiver down on orders',
    'Millrace: Over: Receiver down on orders',
  ]);
  expect(mails[0].Text).toContain('https://millrace.example.com/#/routes/orders/waiting');
  expect(JSON.stringify([chat.taken(), mails])).not.toContain('Lovelace');
  const logs = site.processes.map(({ stderr }) => stderr).join('');
  expect(logs).toContain('An alert to flaky failed, and is retried: the webhook answered 503');
  expect(logs).toContain('the mail server refused gone@example.org');
  expect(logs).not.toMatch(/s3cret|word-of-mail/);
});

test('run --once tells of what begins in it, of what came and went unseen, and of nothing twice', async () => {
  const chat = await webhook();
  const inbox = '<!channel> & @here';
  const polled = (path, more = {}) => ({
    from: [{ folder: { path, settle: '0s' } }],
    read: { format: 'ndjson' },
    to: toFolder,
    ...more,
  });
  const sets = { out: { batch: { expect: 'of', window: '1h' }, folder: { path: 'out' } } };
  const routes = {
    ...Object.fromEntries(range(6).map((n) => [`r${n}`, polled(`in${n}`)])),
    sets: polled(inbox, { to: sets }),
  };
  const config = { notify: { chat: chat.channel }, routes };
  const site = await system(config);
  for (const n of range(6)) site.write(`in${n}/a.ndjson`, '{\n');
  site.write(`${inbox}/a.ndjson`, ndjson([{ of: 2 }]));
  expect((await site.run('run', '--once')).status).toBe(3);
  expect(
    chat
      .taken()
      .map(({ kind, routes }) => [kind, routes.length])
      .sort(),
  ).toEqual([
    ['dead', 6],
    ['held', 1],
  ]);

  site.configure({ routes });
  fs.renameSync(site.path(inbox), site.path('away'));
  const unwatched = await site.start();
  await unwatched.reaches('sets', ({ problems }) => problems.length > 0);
  fs.renameSync(site.path('away'), site.path(inbox));
  await unwatched.reaches('sets', ({ problems }) => problems.length === 0);
  await unwatched.kill('SIGTERM');

  site.configure(config);
  await site.run('run', '--once');
  expect(chat.taken().slice(2)).toMatchObject([
    {
      kind: 'problem',
      route: 'sets',
      mrkdwn: false,
      text: expect.stringContaining('&lt;!channel&gt; &amp; @\u2060here'),
    },
    { kind: 'recovered', of: 'problem', route: 'sets' },
  ]);
});

test('replicas tell once of a missing role, and once of a store that is away', async () => {
  const chat = await webhook();
  const options = { clocked: true, unaudited: 'no process splits' };
  const site = await system({ notify: { chat: chat.channel }, routes: { orders: posted() } }, options);
  const gateway = await site.start('gateway');
  await site.start('delivery,repository');
  await gateway.post('orders', '{}\n');
  expect(await chat.got('problem')).toMatchObject({
    link: `${gateway.url}/#/routes/orders`,
    troubles: [{ id: 'unserved:splitter' }],
  });

  await site.server.kill();
  await until('the alert', () => (site.clock.advance(1000), chat.taken().length > 1));
  expect(chat.taken()[1]).toMatchObject({ kind: 'problem', route: null, text: expect.stringContaining('Store away') });
  await site.server.restart();
  await until('its end', () => chat.of('problem over').find(({ route }) => route === null));
  expect(chat.taken().filter(({ route }) => route === null)).toHaveLength(2);
});

test('a file that is missing or empty at its time is late until it comes, also if Millrace was down then', async () => {
  const chat = await webhook();
  const due = { by: '0 6 * * *', timezone: 'Europe/Berlin' };
  const payroll = {
    from: [{ folder: { path: 'in', settle: '0s', every: '100ms' } }],
    read: { format: 'csv' },
    due,
    to: toFolder,
  };
  const feed = { ...posted(), due: { every: '15m' } };
  const site = await system(
    { notify: { chat: { ...chat.channel, routes: 'payroll' } }, routes: { payroll, feed } },
    { clocked: true },
  );
  site.clock.set('2031-03-30T03:50:00Z');
  const first = await site.start();
  site.write('in/a.csv', 'name,pay\n');
  expect(
    await first.reaches('payroll', ({ messages, backlog }) => messages === 1 && backlog.items === 0),
  ).toMatchObject({
    due: { nextAt: '2031-03-30T04:00:00.000Z' },
    troubles: [],
  });
  await first.kill('SIGTERM');

  site.clock.advance(30 * MINUTE);
  const [gateway] = await Promise.all([site.start(), site.start()]);
  site.clock.advance(MINUTE);
  expect((await chat.got('late')).text).toMatch(
    /Late on payroll\n.*06:00 Europe\/Berlin.*1 message came, with 0 items/,
  );
  expect((await gateway.status('payroll')).troubles).toMatchObject([
    { kind: 'late', since: '2031-03-30T04:00:00.000Z' },
  ]);
  expect((await gateway.status('feed')).troubles).toMatchObject([{ kind: 'late' }]);
  expect((await site.run('status', '--url', gateway.url)).stdout).toMatch(/payroll.*Late/);
  expect((await gateway.call('/metrics')).body).toMatch(/^millrace_troubles\{(?=.*"payroll")(?=.*"late").*\} 1$/m);

  site.write('in/b.csv', 'name,pay\nAda,1\n');
  await gateway.post('feed', '{}\n');
  await chat.got('late over');
  for (const route of ['payroll', 'feed']) await gateway.reaches(route, ({ troubles }) => troubles.length === 0);
  expect(chat.taken()).toMatchObject(Array(2).fill({ troubles: [{ since: '2031-03-30T04:00:00.000Z' }] }));
  const { entries } = (await gateway.call('/api/events?route=payroll')).body;
  expect(entries.map(({ kind }) => kind).filter((kind) => /late/.test(kind))).toEqual(['late-over', 'late']);
});

test('notify --test tries each channel, and says why one fails without its secret', async () => {
  const [chat, revoked] = [await webhook(), await webhook(() => ({ status: 404, body: 'no_service' }))];
  const notify = {
    chat: { webhook: chat.url.replace('//', '//ann:p%40ss@') },
    mail: mailTo('test@example.com'),
    revoked: revoked.channel,
    closed: { webhook: `http://127.0.0.1:${await reservePort()}${SECRET_PATH}` },
    locked: { mail: { ...mailTo('test@example.com').mail, url: smtp.url.replace('word', 's3cret') } },
  };
  const site = await system({ notify, routes: { orders: posted() } }, { server: null, unaudited: 'nothing runs' });
  const { status, stdout } = await site.run('notify', '--test');
  expect([
    status,
    ...stdout
      .trim()
      .split('\n')
      .map((line) => line.trim().replace(/ +/g, ' ')),
  ]).toEqual([
    1,
    'chat sent',
    'mail sent',
    'revoked failed: the webhook answered 404 Not Found: no_service',
    'closed failed: the webhook could not be reached: ECONNREFUSED',
    expect.stringMatching(/^locked failed: the mail was not sent: Invalid login: 535/),
  ]);
  expect(chat.arrivals[0].headers.authorization).toBe(`Basic ${btoa('ann:p@ss')}`);
  expect(await mailsTo('test@example.com')).toMatchObject([{ Subject: 'Millrace: Test' }]);
  expect((await site.run('notify', 'chat', '--test')).status).toBe(0);
});

test('mail goes over STARTTLS and TLS to a server that is trusted, and a mistake with TLS is named', async () => {
  const { ca, server } = makeCertificates();
  const servers = await Promise.all(['starttls', 'tls'].map((tls) => startMailServer({ tls, ...server })));
  const at = (url) => ({ mail: { ...mailTo('tls@example.com').mail, url } });
  const [starttls, tls] = servers.map(({ url }) => url);
  const notify = {
    starttls: at(starttls),
    tls: at(tls),
    early: at(starttls.replace('smtp:', 'smtps:')),
    never: at(`${tls.replace('smtps:', 'smtp:')}?greetingTimeout=100`),
  };
  try {
    const site = await system({ notify, routes: { orders: posted() } }, { server: null, unaudited: 'nothing runs' });
    const { stdout } = await site.run('notify', '--test');
    for (const line of [
      / starttls .*NODE_EXTRA_CA_CERTS/,
      / tls .*NODE_EXTRA_CA_CERTS/,
      /early .*Try smtp:/,
      /never .*use smtps:/,
    ])
      expect(stdout).toMatch(line);
    site.env.NODE_EXTRA_CA_CERTS = ca;
    expect((await site.run('notify', 'starttls', 'tls', '--test')).status).toBe(0);
    for (const one of servers) expect(await one.mails()).toMatchObject([{ Subject: 'Millrace: Test' }]);
  } finally {
    await Promise.all(servers.map((one) => one.stop()));
  }
});
