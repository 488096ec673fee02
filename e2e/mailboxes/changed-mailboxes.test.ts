import fs from 'node:fs';
import { delivered, numbers, place, QUICK } from '../support/places';
import { ndjson, range, system, until } from '../support/system';

const routeFrom = (from, more = {}) => ({
  from,
  read: { format: 'ndjson' },
  to: { out: { batch: { window: '100ms' }, folder: { path: 'out' } } },
  ...more,
});
const sorted = (mill) => numbers(mill).sort((a, b) => a - b);

/** Runs a poller until that many files are claimed, with no splitter to read them. */
async function claim(mill, count) {
  const poller = await mill.start('gateway,poller');
  await poller.reaches('files', ({ messages }) => messages === count);
  await poller.kill('SIGTERM');
}

test('claimed files keep the settings and the place that they were taken with', async () => {
  const [folder, sftp, s3] = [await place('folder'), await place('sftp'), await place('s3')];
  /** The settings before and after, and what the mailbox holds in the end. Each has `good` and an unreadable `bad.gz`. */
  const changes = [
    [{}, { after: 'keep' }, ['.archive/good', '.unreadable/bad.gz']],
    [{ after: 'keep' }, {}, ['bad.gz', 'good']],
    [{ after: 'keep' }, { after: 'delete' }, ['bad.gz', 'good']],
    [{}, { after: 'delete' }, ['.archive/good', '.unreadable/bad.gz']],
    [{ after: 'delete' }, {}, ['.unreadable/bad.gz']],
    [{ marker: '.done' }, {}, ['.archive/good', '.unreadable/bad.gz']],
    [{}, { marker: '.done' }, ['.archive/good', '.unreadable/bad.gz']],
    [{ archive: 'done', unreadable: 'failed' }, {}, ['done/good', 'failed/bad.gz']],
    [{}, { elsewhere: true }, ['.archive/good', '.unreadable/bad.gz']],
    [{}, undefined, ['.archive/good', '.unreadable/bad.gz']],
  ];
  const cases = [folder, sftp, s3].flatMap((box, kind) =>
    changes.map(([before, after, left], at) => ({ box, name: `m${kind}-${at}`, before, after, left })),
  );
  const configOf = (when) => {
    const from = cases.flatMap((each) => {
      const { elsewhere, ...settings } = each[when] ?? {};
      const pace = { name: each.name, every: '1s', settle: '0s' };
      return each[when] ? each.box.at(each.name + (elsewhere ? '-new' : ''), { ...pace, ...settings }) : [];
    });
    return { routes: { files: routeFrom(from) } };
  };
  const mill = await system(configOf('before'));
  Object.assign(mill.env, s3.env);
  for (const [n, { box, name, before }] of cases.entries()) {
    await Promise.all([box.put(`${name}/good`, ndjson([{ n }])), box.put(`${name}/bad.gz`, 'no gzip')]);
    if (before.marker) await Promise.all(['good', 'bad.gz'].map((file) => box.put(`${name}/${file}.done`, '')));
  }
  await claim(mill, 2 * cases.length);
  mill.configure(configOf('after'));
  const millrace = await mill.start();

  const status = await millrace.reaches('files', (now) => delivered(cases.length)(now) && now.dead >= cases.length);
  expect(status).toMatchObject({ messages: 2 * cases.length, dead: cases.length });
  expect(sorted(mill)).toEqual(range(cases.length));
  for (const { error } of (await millrace.call('/api/routes/files/dead?limit=100')).body.entries)
    expect(error).toContain('not valid gzip');
  for (const { box, name, left } of cases) expect([name, await box.all(name)]).toEqual([name, left]);
});

test('files that were kept do not count as parked once `after` has changed', async () => {
  const configOf = (after) => ({ routes: { files: routeFrom([{ folder: { path: 'in', after, ...QUICK } }]) } });
  const mill = await system(configOf('keep'));
  for (const n of range(3)) mill.write(`in/${n}`, ndjson([{ n }]));
  expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  mill.configure(configOf('delete'));
  const millrace = await mill.start();
  const parked = new Set();
  // Each further file shows that the poller has looked again. The first is younger than those that were kept.
  for (const n of range(4, 3)) {
    mill.write(`in/${n}`, ndjson([{ n }]));
    await millrace.reaches('files', (status) => {
      if (n > 3) parked.add(status.parked);
      return delivered(n + 1)(status);
    });
  }
  expect([...parked].filter((files) => files > 1)).toEqual([]);
  expect([sorted(mill), mill.list('in')]).toEqual([range(7), ['0', '1', '2']]);
});

test('a file that was put away is still watched when it has grown under `after: keep`', async () => {
  const configOf = (after) => ({ routes: { files: routeFrom([{ folder: { path: 'in', after, ...QUICK } }]) } });
  const mill = await system(configOf('delete'));
  mill.write('in/grows', ndjson([{ n: 0 }]));
  const writer = fs.openSync(mill.path('in/grows'), 'a');
  expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  mill.configure(configOf('keep'));
  for (const n of [1, 2]) {
    fs.appendFileSync(writer, ndjson([{ n }]));
    expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  }
  fs.closeSync(writer);
  expect(numbers(mill)).toEqual(range(3));
});

test('a project that is moved with its store goes on, with kept files and 500 in flight', async () => {
  const from = [
    { folder: { path: 'kept', after: 'keep', ...QUICK } },
    { folder: { path: 'in', archive: '../done', ...QUICK } },
  ];
  const mill = await system({ routes: { files: routeFrom(from, { ceiling: 1200 }) } }, { server: null });
  for (const n of range(3)) mill.write(`kept/${n}`, ndjson([{ n }]));
  const writer = (mill.write('in/grows', ndjson([{ n: 3 }])), fs.openSync(mill.path('in/grows'), 'a'));
  expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  for (const n of range(500, 4)) mill.write(`in/${n}`, ndjson([{ n }]));
  await claim(mill, 504);

  fs.renameSync(mill.dir, (mill.dir += '-moved'));
  fs.appendFileSync(writer, ndjson([{ n: 504 }]));
  fs.closeSync(writer);
  expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  expect(sorted(mill)).toEqual(range(505));
  expect([mill.list('in'), mill.list('done').length]).toEqual([[], 501]);
});

test('a mailbox that vanishes is reported, not created again, and its claimed files wait for it', async () => {
  const mill = await system({ routes: { files: routeFrom([{ folder: { path: 'share/in', ...QUICK } }]) } });
  const poller = await mill.start('gateway,poller');
  await until('the first use to create it', () => fs.existsSync(mill.path('share/in')));
  mill.write('share/in/a', ndjson([{ n: 0 }]));
  await poller.reaches('files', ({ messages }) => messages === 1);
  fs.renameSync(mill.path('share'), mill.path('away'));
  fs.mkdirSync(mill.path('share'));
  const says = (step, text) => (status) => status.problems.some((each) => each.step === step && text.test(each.error));
  await poller.reaches('files', says('listing', /share\/in is missing.*Mount it/));
  await poller.kill('SIGTERM');
  const millrace = await mill.start();
  await millrace.reaches('files', says('reading', /share\/in is missing/));
  expect(fs.readdirSync(mill.path('share'))).toEqual([]);

  // An empty folder in its place may be a bare mount point, so the claimed file is not given up.
  fs.mkdirSync(mill.path('share/in'));
  await millrace.reaches(
    'files',
    (status) => says('reading', /\.millrace is missing/)(status) && status.problems.length === 1,
  );
  fs.renameSync(mill.path('away/in'), mill.path('share/in'));
  const status = await millrace.reaches('files', (now) => delivered(1)(now) && now.problems.length === 0);
  expect([status.dead, numbers(mill)]).toEqual([0, [0]]);
});

test('with `after: delete`, a file is removed for good once it has been watched for an hour', async () => {
  const box = await place('folder');
  const mill = await system({ routes: { files: routeFrom([box.at('in', { ...QUICK, after: 'delete' })]) } });
  await box.put('in/a', ndjson([{ n: 0 }]));
  expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  expect(await box.all('in')).toEqual([expect.stringMatching(/^\.millrace\/.*\.taken\/a$/)]);

  const key = 'millrace:{files}:watches';
  const [[, watch]] = await mill.server.call('XRANGE', key, '-', '+');
  await mill.server.call('DEL', key);
  await mill.server.call('XADD', key, `${Date.now() - 3_700_000}-0`, ...watch);
  expect(await mill.run('run', '--once')).toMatchObject({ status: 0 });
  expect([await box.all('in'), await mill.server.call('XLEN', key), numbers(mill)]).toEqual([[], 0, [0]]);
});
