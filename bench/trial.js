const { fork } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { install } = require('../testing/millrace');
const { startValkey } = require('../testing/valkey');
const { Product } = require('./product');

/** It keeps its log as the embedded store does, and like that is reached through a Unix socket. */
async function startStore() {
  const log = ['--auto-aof-rewrite-min-size', '1gb', '--aof-use-rdb-preamble', 'no'];
  const server = await startValkey({ args: [...log, '--unixsocket', 'server.sock'] });
  const socket = path.join(server.dir, 'server.sock');
  return Object.assign(server, { socket, store: { url: `unix://${socket}` } });
}

const AS_EMBEDDED = { spill: { folder: { path: 'spill' } } };

/** One measurement of one side. Whatever it starts is fresh, and ends with it. */
class Trial {
  #cleanUps = [];
  #closed;

  constructor(name, profileDir) {
    this.name = name;
    this.profileDir = profileDir && path.resolve(profileDir, name.replace(/\W+/g, '-'));
  }

  afterwards(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  /** Keeps a server from testing/ until the end. */
  async keep(starting) {
    const server = await starting;
    this.afterwards(() => server.stop());
    return server;
  }

  store() {
    return this.keep(startStore());
  }

  folder(...subfolders) {
    const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-trial-'));
    this.afterwards(() => fs.rmSync(dir, { recursive: true, force: true }));
    for (const name of subfolders) fs.mkdirSync(path.join(dir, name));
    return dir;
  }

  get profileArgs() {
    return this.profileDir ? ['--cpu-prof', `--cpu-prof-dir=${this.profileDir}`] : [];
  }

  /** Loads a module of bench/ in a process of its own. `call(name, ...args)` runs one of its exports there. */
  process(module, { env, execArgv = [] } = {}) {
    const child = fork(path.join(__dirname, 'host.js'), [module], {
      env: { ...process.env, ...env },
      execArgv,
      serialization: 'advanced',
    });
    const exited = once(child, 'exit');
    this.afterwards(() => (execArgv.length > 0 && child.connected ? child.disconnect() : child.kill(), exited));
    return {
      pid: child.pid,
      async call(name, ...args) {
        child.send({ name, args });
        const [answer] = await Promise.race([once(child, 'message'), exited]);
        if (typeof answer !== 'object' || answer === null) throw new Error(`${module} ended during ${name}`);
        return answer.result;
      },
    };
  }

  /** Starts Millrace on a store of its own: one process, or one for each of `roles`. `files` go beside the configuration. */
  async product(config, { roles = [undefined], files = {}, env } = {}) {
    const installation = await install({ store: AS_EMBEDDED, ...config }, { server: await startStore() });
    this.afterwards(async () => {
      // A profile is written only at a clean exit.
      if (this.profileDir) await Promise.all(installation.processes.map((one) => one.kill('SIGTERM')));
      await installation.close();
    });
    Object.assign(installation.env, env);
    for (const [name, content] of Object.entries(files)) installation.write(name, content);
    const product = new Product(installation, this.profileArgs);
    await Promise.all(roles.map((role) => product.add(role)));
    return product;
  }

  close() {
    return (this.#closed ??= (async () => {
      for (const cleanUp of this.#cleanUps.reverse()) await cleanUp();
    })());
  }
}

module.exports = { Trial };
