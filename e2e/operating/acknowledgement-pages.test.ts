import { launchBrowser, openPage } from '../../testing/browser';
import { afterwards, ndjson, range, receiver, system } from '../support/system';

const MARKUP = '<b>A&B';

/** A 997 whose body starts at AK102. */
function ack(from, body) {
  const isa = `ISA*00*${' '.repeat(10)}*00*${' '.repeat(10)}*ZZ*${from}*ZZ*US*270105*1200*U*00401*9*0*P*^~`;
  const set = `ST*997*1~AK1*IN*${body}~SE*${body.split('~').length + 2}*1~`;
  return `${isa}GS*FA*${from}*US*20270105*1200*9*X*004010~${set}GE*1*9~IEA*1*9~`;
}

const invoices = (count, partner) =>
  ndjson(
    range(count, 1).map((n) => ({
      ...{ type: '810', version: '004010', sender: 'US', receiver: partner },
      segments: [{ tag: 'BIG', BIG02: `INV${n}` }],
    })),
  );

test('an operator sees what was rejected or never acknowledged, and deals with it in the console or by command', async () => {
  const partner = await receiver();
  const from = [{ http: {} }];
  const sending = (acknowledgeWithin, batch?) => ({
    from,
    read: { format: 'ndjson' },
    to: { out: { write: { format: 'x12', envelope: { acknowledgeWithin } }, batch, http: { url: partner.url } } },
  });
  const site = await system({
    routes: {
      invoices: sending('1h', { message: true }),
      hasty: sending('1ms'),
      answers: { from, read: { format: 'x12' } },
    },
  });
  const gateway = await site.start();
  site.env.MILLRACE_URL = gateway.url;
  const run = async (...args) => {
    const { status, stdout, stderr } = await site.run(...args);
    expect({ args, status, stderr }).toMatchObject({ status: 0 });
    return stdout;
  };
  const counts = (route, expected) =>
    gateway.reaches(route, ({ destinations }) =>
      Object.entries(expected).every(([state, count]) => destinations.out.acknowledgements[state] === count),
    );
  const messages = [];
  for (const awaited of range(4, 1)) {
    messages.push((await gateway.post('invoices', invoices(3, 'SHOP'))).body.id);
    await counts('invoices', { awaited });
  }
  await gateway.post('hasty', invoices(27, 'A&B <i'));
  const errors = `AK2*810*000002~AK3*BIG*2**8~AK4*2**7*${MARKUP}\u009b~AK5*R*5`;
  const answers = [`1~${errors}~AK9*P*3*3*2`, '2~AK9*R*3*3*0*4', '3~AK9*A*3*3*3', '4~AK9*P*3*3*1'];
  await gateway.post('answers', answers.map((body) => ack('SHOP', body)).join(''));
  await counts('invoices', { partial: 2, rejected: 1, accepted: 1 });
  await counts('hasty', { overdue: 27 });

  const { entries } = JSON.parse(await run('acknowledgements', '--partner', 'SHOP', '--open', '--json'));
  expect(entries.map(({ control }) => control)).toEqual(['4', '2', '1']);
  const [vague, rejected, partial] = entries.map(({ batch }) => batch);
  const item = `${messages[0]}.2`;
  const printed = await Promise.all([run('status'), run('trace', partial), run('trace', item), run('trace', '0002')]);
  expect(printed).toEqual(
    [
      /invoices > out +0 +1 +2 +1 +0\n.*"millrace acknowledgements --route hasty --state overdue --open"/s,
      new RegExp(`interchange 1 to SHOP: partial\n.*1 rejected.*\n +2 +rejected +${item} .*${MARKUP}`, 's'),
      /acknowledgement +rejected in interchange 1 .*segment 2 \(BIG\), element 2/s,
      new RegExp(`${rejected} +control number 2`),
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(printed.join('')).not.toMatch(/[^\P{Cc}\n]/u);

  const browser = await launchBrowser();
  afterwards(() => browser.close());
  const page = await openPage(browser, gateway.url);
  const panel = (name) => page.getByRole('region', { name, exact: true });
  const link = (name) => page.getByRole('link', { name }).first();
  const row = (control) => page.getByRole('row').filter({ has: page.getByText(`No. ${control}`, { exact: true }) });
  async function confirm(within, name, question) {
    await within.getByRole('button', { name, exact: true }).click();
    await page.getByRole('dialog').getByText(question).waitFor();
    await page.getByRole('dialog').getByRole('button', { name }).click();
  }

  await page.goto('/');
  await link('27 interchanges sent to out were not acknowledged').click();
  await link('Overdue 27').waitFor();
  await page.getByRole('button', { name: 'Next' }).click();
  await row(1).getByText('A&B <i').waitFor();
  expect(await page.getByRole('row').count()).toBe(3);
  await page.getByLabel('Control number').fill('0027');
  await page.keyboard.press('Enter');
  await page.waitForURL(/route=hasty&state=overdue&open=true&control=0027/);
  await page.reload();
  await confirm(row(27), 'Dismiss', 'Nothing is sent to A&B <i');
  await page.getByText('No interchange matches').waitFor();
  await page.goBack();
  await confirm(page, 'Dismiss all', 'That is 26 now');
  await link('Overdue 0').waitFor();

  await page.goto('/#/routes/invoices');
  await panel('Acknowledgements').getByRole('link', { name: '2' }).click();
  await confirm(row(4), 'Send all again', 'It then has the accepted ones twice');
  await row(4).waitFor({ state: 'detached' });
  await link('No. 1').click();
  await row(2).getByText(`${MARKUP}\\x9b`).waitFor();
  await link(item).click();
  await panel('Deliveries').getByText(MARKUP).waitFor();
  await link(partial).click();
  await confirm(panel('Acknowledgement'), 'Send again', 'SHOP gets 1 rejected document again');
  await panel('Acknowledgement').getByText('resent').waitFor();
  await counts('invoices', { partial: 0, awaited: 2 });
  const resent = partner.arrivals.slice(-2).map(({ body }) => String(body).match(/INV\d/g));
  expect(resent).toEqual([['INV1', 'INV2', 'INV3'], ['INV2']]);

  await page.goto('/#/search?q=2');
  await page.getByRole('row', { name: /rejected to SHOP invoices control number/ }).waitFor();
  await page.goto('/#/routes/answers');
  await panel('Destinations').getByText('only reads acknowledgements').waitFor();
  expect(page.faults).toEqual([]);

  expect(await run('acknowledgements', 'dismiss', rejected)).toBe(`${rejected} is dismissed.\n`);
  expect(await run('acknowledgements', 'resend', rejected)).toMatch(/is sent again as .*, with 3 documents/);
  expect(await run('acknowledgements', 'show', vague)).toMatch(/partial, resent\n.*some rejected/s);
  expect(await site.run('acknowledgements', 'dismiss', '--all')).toMatchObject({ status: 2 });
  await counts('invoices', { awaited: 3 });
  expect((await gateway.call('/metrics')).body.split('\n')).toEqual(
    expect.arrayContaining([
      'millrace_open_acknowledgements{route="invoices",destination="out",state="awaited"} 3',
      'millrace_open_acknowledgements{route="hasty",destination="out",state="overdue"} 0',
      'millrace_acknowledgements_total{route="hasty",destination="out",state="overdue"} 27',
      'millrace_acknowledgements_total{route="invoices",destination="out",state="accepted"} 1',
    ]),
  );
});
