// The tests start hundreds of processes, and finding and compiling the libraries' files took half of
// each one's start. For preload.js, this compiles the libraries that every service loads into one file, and Millrace
// itself into another.
const fs = require('node:fs');
const path = require('node:path');
const { wrap } = require('node:module');
const { install } = require('../millrace');
const { ownCode } = require('./own-code');

const LIBRARIES = [
  ...['@nestjs/bullmq', '@nestjs/common', '@nestjs/core', '@nestjs/platform-fastify', 'reflect-metadata'],
  ...['bullmq', 'fastify', 'ioredis', 'jsonata', 'pino', 'undici', 'yaml', 'zod'],
  ...['croner', 'lossless-json', 'picomatch', 'prom-client', 'saxes'],
];
/** These look for files of their own, or are optional and not installed. */
const LEFT_OUT =
  /^(@nestjs\/(microservices|websockets|platform-express)|@fastify\/(static|view|multipart)|class-|pg$|msgpackr-extract|thread-stream)/;

const folder = process.env.MILLRACE_TEST_LIBRARIES;

/** The file is ASCII, which a process reads many times faster than UTF-8. */
function writeBundle(name, code) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  fs.writeFileSync(path.join(folder, name), wrap(code).replace(/[\u0080-\uffff]/g, escaped));
}

async function bundleLibraries() {
  const { build } = await import('rolldown');
  const entry = path.join(folder, 'entry.cjs');
  fs.writeFileSync(entry, LIBRARIES.map((name) => `exports['${name}'] = () => require('${name}');\n`).join(''));
  const { output } = await build({
    input: entry,
    platform: 'node',
    external: LEFT_OUT,
    write: false,
    output: { format: 'cjs', codeSplitting: false, comments: false, keepNames: true },
  });
  writeBundle('libraries.js', output[0].code);
  const files = LIBRARIES.map((name) => [name, require.resolve(name)]);
  fs.writeFileSync(path.join(folder, 'files.json'), JSON.stringify(files));
}

/** V8 compiles a function when it is first called, so the code is saved by a process that has done the usual work. */
async function compile() {
  const to = { out: { batch: { count: 1 }, folder: { path: 'out' } } };
  const from = [{ http: {} }, { folder: { path: 'in', settle: '0s' } }];
  const site = await install({ routes: { orders: { from, read: { format: 'ndjson' }, to } } });
  try {
    site.write('in/first.ndjson', '{"n":1}\n');
    const millrace = await site.start(undefined, { nodeArgs: ['--require', require.resolve('./record')] });
    const { body } = await millrace.post('orders', { n: 2 });
    await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === 2);
    await millrace.call(`/api/trace/${body.id}`);
    await millrace.kill('SIGTERM');
  } finally {
    await site.close();
  }
}

writeBundle('millrace.js', ownCode());
void bundleLibraries().then(() =>
  // The tests will say better what is broken.
  compile().catch((error) => console.error(`Processes will start without compiled code: ${error.message}`)),
);
