import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { openMailbox, openSender } from '..';
import { memoryRecords } from './journal';

const { startS3Server } = require('../../../../testing/s3-server');
const { startSftpServer } = require('../../../../testing/sftp-server');
const { startTcpProxy } = require('../../../../testing/tcp-proxy');

export const mailboxDefaults = {
  recursive: false,
  settle: 0,
  after: 'archive',
  archive: '.archive',
  unreadable: '.unreadable',
};

function useInMemory() {
  let kept;
  return { load: async () => kept, save: async (use) => void (kept = use) };
}

/** A folder as a partner sees it. */
export function folderAt(root) {
  const at = (name) => path.join(root, name);
  return {
    root,
    put(name, content) {
      fs.mkdirSync(path.dirname(at(name)), { recursive: true });
      fs.writeFileSync(at(name), content);
    },
    get: (name) => fs.readFileSync(at(name)),
    remove: (name) => fs.rmSync(at(name)),
    names: () =>
      (fs.readdirSync(root, { recursive: true }) as string[]).filter((name) => fs.lstatSync(at(name)).isFile()).sort(),
  };
}

async function sftpKind(without) {
  const server = await startSftpServer({ without });
  const proxy = await startTcpProxy(server.port);
  return {
    server,
    proxy,
    stop: () => Promise.all([server.stop(), proxy.stop()]),
    place() {
      const root = fs.mkdtempSync(`${server.root}/place-`);
      return {
        ...folderAt(root),
        settings: { kind: 'sftp', ...server.settings, port: proxy.port, connections: 2, path: root },
      };
    },
  };
}

const kinds = {
  async folder() {
    const home = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-folder-'));
    return {
      stop: () => fs.rmSync(home, { recursive: true }),
      place() {
        const root = fs.mkdtempSync(`${home}/place-`);
        return { ...folderAt(root), settings: { kind: 'folder', path: root } };
      },
    };
  },
  sftp: () => sftpKind([]),
  'sftp without extensions': () => sftpKind(['posix-rename', 'fsync', 'limits']),
  async s3() {
    const server = await startS3Server();
    const proxy = await startTcpProxy(server.port);
    Object.assign(process.env, server.env);
    let count = 0;
    return {
      server,
      proxy,
      stop: () => Promise.all([server.stop(), proxy.stop()]),
      place() {
        const prefix = `place-${++count}/`;
        return {
          settings: { kind: 's3', ...server.settings, endpoint: `http://127.0.0.1:${proxy.port}`, prefix },
          put: (name, content) => server.put(prefix + name, content),
          get: (name) => server.get(prefix + name),
          remove: (name) => server.remove(prefix + name),
          names: async () => (await server.keys(prefix)).map((key) => key.slice(prefix.length)).sort(),
        };
      },
    };
  },
};

export const allKinds = Object.keys(kinds);

/** Runs a server of this kind for the enclosing tests, and gives each test an empty place on it. */
export function usePlace(kind) {
  let running;
  let opened = [];
  const here = {
    /** Every file's text, by name. */
    contents: async () =>
      Object.fromEntries(
        await Promise.all((await here.names()).map(async (name) => [name, String(await here.get(name))])),
      ),
    closeLater(connector) {
      opened.push(connector);
      return connector;
    },
    mailbox: async (settings = {}) =>
      here.closeLater(await openMailbox({ ...here.settings, ...mailboxDefaults, ...settings }, useInMemory())),
    sender: async ({ order = 'key', ...settings } = {}) =>
      here.closeLater(
        await openSender(
          { order, target: { ...here.settings, name: '{id}.{ext}', exists: 'wait', staging: 'hidden', ...settings } },
          here.records,
        ),
      ),
    renew: () =>
      Object.assign(here, running.place(), { records: memoryRecords(), proxy: running.proxy, server: running.server }),
  };
  beforeAll(async () => (running = await kinds[kind]()));
  beforeEach(() => void here.renew());
  afterEach(async () => {
    running.proxy?.heal();
    await Promise.all(opened.map((connector) => connector.close()));
    opened = [];
  });
  afterAll(() => running.stop());
  return here;
}
