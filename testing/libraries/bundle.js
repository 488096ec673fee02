// The tests start hundreds of processes, and finding and compiling the libraries' files took half of
// each one's start. For preload.js, this compiles the libraries that every service loads into one file, and Millrace
// itself into another.
const fs = require('node:fs');
const path = require('node:path');
const { wrap } = require('node:module');
const { evaluate } = require('./evaluate');
const { ownCode } = require('./own-code');

const LIBRARIES = [
  ...['@nestjs/bullmq', '@nestjs/common', '@nestjs/core', '@nestjs/platform-fastify', 'reflect-metadata'],
  ...['bullmq', 'fastify', 'ioredis', 'jsonata', 'pino', 'undici', 'yaml', 'zod'],
  ...['croner', 'lossless-json', 'picomatch', 'prom-client', 'saxes'],
];
/** These look for files of their own, or are optional and not installed. */
const LEFT_OUT =
  /^(@nestjs\/(microservices|websockets|platform-express)|@fastify\/(static|view|multipart)|class-|pg$|msgpackr-extract|thread-stream)/;

async function bundleLibraries(folder) {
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
  const source = wrap(output[0].code);
  fs.writeFileSync(path.join(folder, 'source.js'), source);
  // V8 compiles a function when it is first called, so the libraries are loaded before their code is saved.
  const { script, loaders } = evaluate(source, path.join(folder, 'source.js'));
  for (const load of Object.values(loaders)) load();
  fs.writeFileSync(path.join(folder, 'compiled.bin'), script.createCachedData());
  fs.writeFileSync(
    path.join(folder, 'files.json'),
    JSON.stringify(LIBRARIES.map((name) => [name, require.resolve(name)])),
  );
}

function bundleOwnCode(folder) {
  const source = wrap(ownCode());
  fs.writeFileSync(path.join(folder, 'own-source.js'), source);
  const { script } = evaluate(source, path.join(folder, 'own-source.js'));
  fs.writeFileSync(path.join(folder, 'own-compiled.bin'), script.createCachedData());
}

bundleOwnCode(process.argv[2]);
void bundleLibraries(process.argv[2]);
