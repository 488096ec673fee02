import fs from 'node:fs';
import os from 'node:os';
import { dirname, join, relative } from 'node:path';
import { GetObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { startS3Server } from '../../testing/s3-server';
import { startSftpServer } from '../../testing/sftp-server';
import { startTcpProxy } from '../../testing/tcp-proxy';
import { afterwards, range, system } from './system';

export const KINDS = ['folder', 'sftp', 's3'];
export const MB = 1_000_000;
/** MILLRACE_TEST_FULL=1 runs the tests at the sizes that the promises name, which takes much longer. */
export const FULL = process.env.MILLRACE_TEST_FULL === '1';
export const LONG_MS = FULL ? 1_200_000 : 300_000;
export const QUICK = { every: '100ms', settle: '100ms' };

let [sftp, s3] = [];
let made = 0;

afterAll(() => Promise.all([sftp, s3].map(async (server) => (await server)?.stop())));

async function proxyTo({ port }) {
  const proxy = await startTcpProxy(port);
  afterwards(() => proxy.stop());
  return proxy;
}

function onDisk(parent) {
  const root = fs.mkdtempSync(join(parent, 'millrace-place-'));
  afterwards(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const arrive = (path, write) => {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    write(join(root, '.arriving'));
    fs.renameSync(join(root, '.arriving'), join(root, path));
  };
  const below = (folder) =>
    fs
      .readdirSync(folder, { withFileTypes: true })
      .flatMap((entry) => (entry.isDirectory() ? below(join(folder, entry.name)) : join(folder, entry.name)));
  return {
    root,
    put: async (path, content) => arrive(path, (file) => fs.writeFileSync(file, content)),
    move: async (path, local) => arrive(path, (file) => fs.renameSync(local, file)),
    stream: async (path) => fs.createReadStream(join(root, path)),
    get: async (path) => fs.readFileSync(join(root, path)),
    remove: async (path) => fs.rmSync(join(root, path)),
    async all(folder) {
      const top = join(root, folder);
      return fs.existsSync(top)
        ? below(top)
            .map((file) => relative(top, file))
            .sort()
        : [];
    },
  };
}

const makers = {
  async folder() {
    const disk = onDisk(os.tmpdir());
    return { ...disk, at: (folder, more) => ({ folder: { path: join(disk.root, folder), ...more } }) };
  },
  async sftp() {
    const server = await (sftp ??= startSftpServer());
    const [disk, proxy] = [onDisk(server.root), await proxyTo(server)];
    const at = (folder, more) => {
      const path = join(disk.root, folder);
      fs.mkdirSync(path, { recursive: true });
      return { sftp: { ...server.settings, port: proxy.port, path, ...more } };
    };
    return { ...disk, server, proxy, at };
  },
  async s3() {
    const server = await (s3 ??= startS3Server());
    const [root, proxy] = [`place-${++made}/`, await proxyTo(server)];
    const endpoint = `http://127.0.0.1:${proxy.port}`;
    const object = (path) => ({ Bucket: server.settings.bucket, Key: root + path });
    return {
      server,
      proxy,
      env: server.env,
      at: (folder, more) => ({ s3: { ...server.settings, endpoint, prefix: root + folder, ...more } }),
      put: (path, content) => server.put(root + path, content),
      async move(path, local) {
        const content = { Body: fs.createReadStream(local), ContentLength: fs.statSync(local).size };
        await server.client.send(new PutObjectCommand({ ...object(path), ...content }));
        fs.rmSync(local);
      },
      stream: async (path) => (await server.client.send(new GetObjectCommand(object(path)))).Body,
      get: (path) => server.get(root + path),
      remove: (path) => server.remove(root + path),
      all: async (folder) =>
        (await server.keys(`${root}${folder}/`)).map((key) => key.slice(root.length + folder.length + 1)),
    };
  },
};

/**
 * A folder, an SFTP directory or an S3 prefix that lasts for one test, as a partner sees it. `at` gives the settings of
 * a source, destination or spill in it, and Millrace reaches a server through `proxy`. `all` lists hidden files too.
 */
export async function place(kind) {
  const it = await makers[kind]();
  return {
    ...it,
    visible: async (folder) => (await it.all(folder)).filter((path) => !/(^|\/)\./.test(path)),
    async putAll(count, fileOf) {
      for (let first = 0; first < count; first += 16) {
        await Promise.all(range(Math.min(16, count - first), first).map((n) => it.put(...fileOf(n))));
      }
    },
  };
}

/** One route, `files`, from the place's `in` to the installation's `out`. */
export async function mailboxSystem(from, { source = {}, route = {}, to = {}, top = {}, server = undefined } = {}) {
  const out = { batch: { count: 50_000, window: '200ms' }, folder: { path: 'out' }, ...to };
  const files = { from: [from.at('in', { ...QUICK, ...source })], read: { format: 'ndjson' }, to: { out }, ...route };
  const installation = await system({ ...top, routes: { files } }, { server });
  Object.assign(installation.env, from.env);
  return installation;
}

export function delivered(count) {
  return ({ destinations, inFlight }) => destinations.out.delivered >= count && inFlight === 0;
}

/** Writes `count` numbered pieces between `head` and `tail`, without holding them all. */
export function generate(file, count, pieceOf, head = '', tail = '') {
  fs.writeFileSync(file, head);
  for (let first = 0; first < count; first += 5000) {
    fs.appendFileSync(
      file,
      range(Math.min(5000, count - first), first)
        .map(pieceOf)
        .join(''),
    );
  }
  fs.appendFileSync(file, tail);
  return file;
}

/** A line of exactly 1,000 bytes. */
export function wideLine(n) {
  return `{"n":"${String(n).padStart(9, '0')}","text":"${'x'.repeat(972)}"}\n`;
}

/** How many wide lines the files of `out` hold. Fails unless they count up from 0. */
export async function countWideLines(installation) {
  let count = 0;
  for (const name of installation.list('out')) {
    for await (const chunk of fs.createReadStream(installation.path('out', name), { highWaterMark: MB })) {
      const expected = Buffer.from(
        range(Math.ceil(chunk.length / 1000), count)
          .map(wideLine)
          .join(''),
      );
      if (!expected.equals(chunk)) throw new Error(`${name} is wrong after line ${count}`);
      count += chunk.length / 1000;
    }
  }
  return count;
}

/** Shows a measurement of a full-size run. */
export function note(figures) {
  if (FULL) process.stderr.write(`${expect.getState().currentTestName}: ${JSON.stringify(figures)}\n`);
}

/** The `n` of each item in `out`. */
export function numbers(installation) {
  return installation
    .batches('out')
    .flat()
    .map(({ n }) => n);
}
