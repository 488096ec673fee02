import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { killAtEnd } from '../../testing/leftovers';
import { routeTo, sortedNumbers } from '../support/orders';
import { afterwards, range, system, until } from '../support/system';

const ENTRY_POINT = join(__dirname, '../..', 'bin', 'millrace.js');
const isRunning = (pid) => /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout);

async function embedded(settings = {}) {
  const from = [{ http: {} }, { folder: { path: 'in', settle: '0ms', every: '50ms' } }];
  const orders = routeTo({ batch: { window: '1h' }, folder: { path: 'out' } }, { from, ...settings });
  const site = await system({ routes: { orders } }, { server: null });
  return Object.assign(site, {
    /** The id of the server that runs now, which is ended after the test if Millrace has left it behind. */
    serverPid() {
      const pid = Number(fs.readFileSync(site.path('.millrace/store/server.pid'), 'utf8'));
      afterwards(async () => {
        await Promise.all(site.processes.map((millrace) => millrace.kill('SIGTERM')));
        if (isRunning(pid)) process.kill(pid, 'SIGKILL');
      });
      return pid;
    },
  });
}

test('nothing that was accepted before or after "rm -rf .millrace" is lost, even to a kill', async () => {
  const site = await embedded();
  const millrace = await site.start();
  const accepted = [];
  let [next, sending] = [0, true];
  const senders = range(4).map(async () => {
    while (sending) {
      const n = next++;
      if ((await millrace.post('orders', { n })).status === 202) accepted.push(n);
    }
  });
  await until('some messages', () => accepted.length >= 20);
  const first = site.serverPid();
  fs.rmSync(site.path('.millrace'), { recursive: true });
  const count = accepted.length;
  site.write('in/a.ndjson', '{"n":-1}\n');
  await until('more, and the file', () => accepted.length >= count + 20 && site.list('in/.archive').length === 1);
  sending = false;
  await Promise.all(senders);
  await millrace.kill();
  if (fs.existsSync(site.path('.millrace/store/server.pid'))) process.kill(site.serverPid(), 'SIGKILL');

  expect(await site.run('run', '--once')).toMatchObject({ status: 0 });
  const delivered = sortedNumbers(site.batches('out').flat());
  expect([-1, ...accepted].filter((n) => !delivered.includes(n))).toEqual([]);
  expect([new Set(delivered).size, isRunning(first)]).toEqual([delivered.length, false]);
});

test('a deleted spill that held a payload ends the process, which says why and takes no more', async () => {
  const site = await embedded({ read: { format: 'raw' } });
  const millrace = await site.start();
  const pid = site.serverPid();
  await millrace.post('orders', Buffer.alloc(2_000_000));
  await millrace.reaches('orders', ({ openBatches }) => openBatches === 1);
  fs.rmSync(site.path('.millrace/spill'), { recursive: true });
  site.write('in/a', 'x');
  expect(await millrace.post('orders', 'x').then(({ status }) => status, String)).not.toBe(202);
  expect(await millrace.exited).toBe(1);
  await millrace.logged(/^The spill at .* was deleted/);
  expect(site.list('in/.archive')).toEqual([]);
  await until('the server to end', () => !isRunning(pid));
});

test('SIGHUP is logged and stops nothing, and other signals stop the store too', async () => {
  const site = await embedded();
  const millrace = await site.start();
  const pid = site.serverPid();
  millrace.child.kill('SIGHUP');
  await millrace.logged(/SIGHUP/);
  expect((await millrace.post('orders', {})).status).toBe(202);
  expect(await millrace.kill('SIGQUIT')).toBe(0);
  expect(await millrace.logged(/^Stopping/)).toMatchObject({ signal: 'SIGQUIT' });
  await until('the server to end', () => !isRunning(pid));
});

// util-linux's `script` gives the command a terminal, which closes when `script` is killed.
(process.platform === 'linux' ? test : test.skip)(
  'it serves on, and stops cleanly, after its terminal is closed',
  async () => {
    const site = await embedded();
    const command = `echo $$ >pid; exec "${process.execPath}" "${ENTRY_POINT}" run --port 0`;
    const terminal = killAtEnd(spawn('script', ['-qc', command, '/dev/null'], { cwd: site.dir }));
    let shown = '';
    terminal.stdout.on('data', (text) => (shown += text));
    await until('it to be ready', () => shown.includes('Ready'));
    const [pid, server] = [Number(fs.readFileSync(site.path('pid'), 'utf8')), site.serverPid()];
    afterwards(() => isRunning(pid) && process.kill(pid, 'SIGKILL'));
    terminal.kill('SIGKILL');
    await once(terminal, 'exit');

    // Each dead letter is a line for the log.
    const url = /http:[\d/.:]+/.exec(shown)[0];
    for (const count of [1, 2]) {
      expect((await fetch(`${url}/in/orders`, { method: 'POST', body: '{' })).status).toBe(202);
      await until(
        'its dead letter',
        async () => (await (await fetch(`${url}/api/routes/orders`)).json()).dead === count,
      );
    }
    process.kill(pid, 'SIGTERM');
    await until('both to end', () => !isRunning(pid) && !isRunning(server));
  },
);

test('run --once stops its store though nobody reads its output', async () => {
  const site = await embedded();
  site.write('in/a.ndjson', '{"n":1}\n');
  const millrace = site.spawn(['run', '--once']);
  for (const name of ['stdout', 'stderr']) millrace.child[name].destroy();
  expect(await millrace.exited).toBe(0);
  const orphan = fs.existsSync(site.path('.millrace/store/server.pid')) && site.serverPid();
  expect([orphan, site.batches('out')]).toEqual([false, [[{ n: 1 }]]]);
});
