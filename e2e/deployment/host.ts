import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { reservePort } from '../../testing/ports';
import { program } from '../../testing/programs';
import { afterwards, until } from '../support/system';

/**
 * Runs the containers of rendered.ts as processes. What an engine would isolate is replaced in their commands, variables
 * and files: absolute paths move into temporary folders, ports become free ones, and addresses loopback.
 */
export class Host {
  private readonly dir = fs.mkdtempSync(join(tmpdir(), 'millrace-host-'));
  private started = 0;

  /** `store` is `{ name, port }`: the store's address as containers know it, and its port on loopback. */
  constructor(
    private readonly image,
    private readonly store,
  ) {
    afterwards(() => fs.rmSync(this.dir, { recursive: true, force: true }));
  }

  volume(name) {
    const path = join(this.dir, 'volumes', name);
    fs.mkdirSync(path, { recursive: true });
    return path;
  }

  /** Gives `{ url, env, output(), exited, ready(), stop() }`. */
  async start({ name, ours, command, args, env: own, mounts, ready }, moreEnv = {}) {
    const { image, store } = this;
    const root = join(this.dir, `${name}-${++this.started}`);
    const port = await reservePort();
    const places = {
      '/app': join(image.root, 'app'),
      '/etc': join(root, 'etc'),
      '/data': this.volume(mounts['/data']?.volume ?? name),
      '/secrets': this.volume(mounts['/secrets']?.volume ?? name),
    };
    const moved = (text) =>
      text
        .replace(/(?<![\w./])\/(app|data|etc|secrets)\b/g, (path) => places[path])
        .replaceAll(store.name, `127.0.0.1:${store.port}`)
        .replaceAll(':7400', `:${port}`)
        .replaceAll('0.0.0.0', '127.0.0.1');
    this.mount(root, mounts, moved);

    const variables = Object.entries({ ...(ours && image.env), ...own }).map(([key, value]) => [key, moved(value)]);
    const PATH = [join(image.root, 'usr/local/bin'), dirname(process.execPath), '/usr/bin', '/bin'];
    if (!ours) PATH.unshift(dirname(program('valkey-server')));
    const env = { PATH: PATH.join(':'), ...Object.fromEntries(variables), MILLRACE_PORT: String(port), ...moreEnv };
    const located = (words) => {
      const [file, ...rest] = words.flatMap((word) =>
        word === 'valkey-cli' ? [word, '-h', '127.0.0.1', '-p', store.port] : word,
      );
      return [file, words.includes('valkey-server') ? [...rest, '--bind', '127.0.0.1', '--port', store.port] : rest];
    };
    const words = [...(command ?? (ours ? image.entrypoint : [])), ...(args ?? (command ? [] : image.cmd))];
    const child = spawn(...located(words.map(moved)), { env, cwd: places[ours ? image.workdir : '/data'] });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
    const exited = once(child, 'close').then(([status, signal]) => status ?? signal);
    const stop = (signal = 'SIGTERM') => (child.kill(signal), exited);
    afterwards(() => stop('SIGKILL'));

    const probe = async () =>
      ready.command
        ? promisify(execFile)(...located(ready.command.map(moved)), { env })
        : (await fetch(moved(`http://127.0.0.1:${ready.port}${ready.path}`))).ok;
    const isReady = async () => {
      // A command costs a process, so it is not tried before the service has spoken.
      await until(
        () => `${name} to start:\n${output}`,
        () => /Ready/.test(output),
      );
      await until(() => `the probe of ${name}:\n${output}`, probe);
    };
    return { url: `http://127.0.0.1:${port}`, env, output: () => output, exited, ready: isReady, stop };
  }

  private mount(root, mounts, moved) {
    const write = (path, text) => {
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(path, moved(text));
    };
    for (const [path, { files = {}, file }] of Object.entries(mounts)) {
      if (file) write(join(root, path), file);
      for (const [name, text] of Object.entries(files)) write(join(root, path, name), text);
    }
  }
}
