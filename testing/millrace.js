const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { stringify } = require('yaml');
const { OPTIMIZE_LATE } = require('./engine');
const { killAtEnd } = require('./leftovers');
const { until } = require('./until');
const { startValkey } = require('./valkey');

const ENTRY_POINT = path.join(__dirname, '..', 'bin', 'millrace.js');
const BUNDLED_LIBRARIES = ['--require', path.join(__dirname, 'libraries', 'preload.js')];

/** Node's arguments that make a process cheaper. Without the bundles, as in a benchmark, it runs as a user's does. */
function savingArgs(entryPoint, [command]) {
  if (!process.env.MILLRACE_TEST_LIBRARIES) return [];
  return [OPTIMIZE_LATE, ...(entryPoint === ENTRY_POINT && command === 'run' ? BUNDLED_LIBRARIES : [])];
}

/** A `millrace` process. */
class Millrace {
  stdout = '';
  stderr = '';
  /** Until it has ended and all its output is read. */
  alive = true;
  /** The ids of the first messages that it accepted through `call`. */
  accepted = [];

  /** `within` is a command that runs its further arguments. */
  constructor(args, { cwd, env, nodeArgs = [], entryPoint = ENTRY_POINT, within = [] }) {
    const [command, ...first] = [...within, process.execPath, ...savingArgs(entryPoint, args)];
    const child = spawn(command, [...first, ...nodeArgs, entryPoint, ...args], {
      cwd,
      env: { ...process.env, ...env },
    });
    for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (this[name] += text));
    this.child = killAtEnd(child);
    this.pid = child.pid;
    /** Gives the exit status, or the signal that ended it. */
    this.exited = once(child, 'close').then(([status, signal]) => ((this.alive = false), status ?? signal));
  }

  /** Its complete log lines so far. */
  get logs() {
    return [...this.stderr.matchAll(/^\{.*\}\n/gm)].map(([line]) => JSON.parse(line));
  }

  async logged(pattern) {
    const found = () => this.logs.find(({ msg }) => pattern.test(msg));
    await until(
      () => `a log line like ${pattern} in:\n${this.stderr}`,
      () => found() || !this.alive,
      undefined,
      () => 20,
    );
    if (!found()) throw new Error(`millrace ended before it logged ${pattern}:\n${this.stderr}`);
    return found();
  }

  /** Gives `{ status, headers, body }`, with a JSON body parsed. */
  async call(route, options) {
    const response = await fetch(this.url + route, options);
    const text = await response.text();
    const json = /json/.test(response.headers.get('content-type')) && text !== '';
    const { status, headers } = response;
    const body = json ? JSON.parse(text) : text;
    const id = route.startsWith('/in/') && (headers.get('millrace-id') ?? body?.id);
    if (id && this.accepted.length < 100) this.accepted.push(id);
    return { status, headers, body };
  }

  /** Posts to `/in/<route>`. Anything but a string or Buffer goes as JSON. */
  post(route, body, headers) {
    const plain = typeof body === 'string' || Buffer.isBuffer(body);
    return this.call(`/in/${route}`, { method: 'POST', body: plain ? body : JSON.stringify(body), headers });
  }

  async status(route) {
    return (await this.call(`/api/routes/${route}`)).body;
  }

  /** Waits until the route's status meets `condition`, and gives it. */
  reaches(route, condition, timeoutMs) {
    return until(
      async () => `${condition}, at ${JSON.stringify(await this.status(route).catch(String))}\n${this.stderr}`,
      async () => {
        const status = await this.status(route);
        return condition(status) && status;
      },
      timeoutMs,
    );
  }

  /** The most memory that it has held, in bytes. */
  peakBytes() {
    return 1024 * Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${this.pid}/status`, 'utf8'))[1]);
  }

  kill(signal = 'SIGKILL') {
    this.child.kill(signal);
    return this.exited;
  }
}

/** A folder with a configuration, a store of its own, and the processes that run on them. */
class Installation {
  dir = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-'));
  processes = [];
  /** Every one that it has had. */
  configurations = [];
  env = {};

  path(...parts) {
    return path.join(this.dir, ...parts);
  }

  /** `config` is the configuration as an object. Processes that are started afterwards get it. */
  configure(config) {
    this.config = { ...config, store: { ...this.server?.store, ...config.store } };
    this.configurations.push(this.config);
    fs.writeFileSync(this.path('millrace.yaml'), stringify(this.config, { aliasDuplicateObjects: false }));
  }

  /** Puts a file in place in one step. */
  write(name, content) {
    const [file, hidden] = [this.path(name), this.path('.writing')];
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(hidden, content);
    fs.renameSync(hidden, file);
  }

  /** The names of the visible files in a folder, sorted. */
  list(folder) {
    const names = fs.existsSync(this.path(folder)) ? fs.readdirSync(this.path(folder)) : [];
    return names.filter((name) => !name.startsWith('.')).sort();
  }

  /** The items of each NDJSON file in a folder, in the order of their names. */
  batches(folder) {
    const lines = (name) => fs.readFileSync(this.path(folder, name), 'utf8').split('\n').filter(Boolean);
    return this.list(folder).map((name) => lines(name).map((line) => JSON.parse(line)));
  }

  spawn(args, { env, ...options } = {}) {
    const millrace = new Millrace(args, { cwd: this.dir, env: { ...this.env, ...env }, ...options });
    this.processes.push(millrace);
    return millrace;
  }

  /** Runs a command to its end. Gives `{ status, stdout, stderr }`. */
  async run(...args) {
    const millrace = this.spawn(args);
    return { status: await millrace.exited, stdout: millrace.stdout, stderr: millrace.stderr };
  }

  /** Starts `millrace run` on a free port, with all roles or those in `role`, and waits until it is ready. */
  async start(role, { args = [], ready = true, ...options } = {}) {
    const millrace = this.spawn(['run', '--port', '0', ...(role ? ['--role', role] : []), ...args], options);
    millrace.url = (await millrace.logged(/^Listening/)).url;
    if (ready) await millrace.logged(/^Ready/);
    return millrace;
  }

  async close() {
    // The embedded store is stopped by the last process to leave it.
    await Promise.all(this.processes.map((millrace) => millrace.kill(this.server ? 'SIGKILL' : 'SIGTERM')));
    await this.server?.stop();
    fs.rmSync(this.dir, { recursive: true, force: true });
  }
}

/** `server` is a store from valkey.js, which is stopped with the installation; by default a new one; null for embedded. */
async function install(config, { server } = {}) {
  const installation = new Installation();
  installation.server = server === undefined ? await startValkey() : server;
  installation.configure(config);
  return installation;
}

module.exports = { install };
