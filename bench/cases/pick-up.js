const assert = require('node:assert/strict');
const fs = require('node:fs');
const { startSftpServer } = require('../../testing/sftp-server');
const { startTcpProxy } = require('../../testing/tcp-proxy');
const { until } = require('../../testing/until');
const { orderFiles } = require('../inputs/orders');
const { place } = require('../load/mailbox');
const { configOf, toFiles } = require('../routes');
const { stopwatch } = require('../usage');

exports.about = 'How long a file waits among 300 mailboxes, of which one is flooded and one does not answer';

const EVERY_MS = 1000;

exports.run = (bench) => {
  const flood = orderFiles(bench.count(100_000), 3);
  const crowded = async (trial) => {
    const server = await trial.keep(startSftpServer());
    const proxy = await trial.keep(startTcpProxy(server.port));
    proxy.goDark();
    const pace = { every: `${EVERY_MS}ms`, settle: '0s' };
    const away = { sftp: { ...server.settings, port: proxy.port, path: server.root, ...pace } };
    const folders = Array.from({ length: 299 }, (_, n) => ({ folder: { path: `in-${n}`, ...pace } }));
    const product = await trial.product(configOf({ from: [away, ...folders] }, toFiles));
    const { installation } = product;
    await product.frozen(() => place(flood, installation.path('in-0')));
    await product.reaches(({ messages }) => messages > 0);

    const waitsMs = await Promise.all(
      Array.from({ length: 20 }, async (_, at) => {
        const file = `in-${1 + at * 15}/a.json`;
        installation.write(file, '{"region":"north"}');
        const elapsed = stopwatch();
        await until(`${file} to be taken`, () => !fs.existsSync(installation.path(file)));
        return elapsed() * 1000;
      }),
    );
    assert.ok((await product.status()).messages < flood.items, 'The flood ended too soon. Use a larger --scale.');
    return { slowestMs: Math.max(...waitsMs) };
  };
  return bench.compare('pick-up', { crowded }, ({ crowded }) => [
    {
      what: 'the slowest of 20',
      value: crowded.slowestMs,
      unit: 'ms',
      baseline: EVERY_MS,
      against: 'a poll',
      atMost: 2,
    },
  ]);
};
