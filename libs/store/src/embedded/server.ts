import { spawn } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorText, FatalError } from '#core';
import type { StoreFolder } from './folder';
import { trimUnwrittenTail } from './torn-write';

export const SOCKET = 'server.sock';

const SETTINGS = {
  port: '0',
  unixsocket: SOCKET,
  unixsocketperm: '600',
  pidfile: 'server.pid',
  appendonly: 'yes',
  appendfsync: 'always',
  'aof-load-truncated': 'yes',
  'auto-aof-rewrite-min-size': '1gb',
  // Valkey and Redis cannot read each other's snapshots, and which of them is on PATH may change.
  'aof-use-rdb-preamble': 'no',
  save: '',
  'maxmemory-policy': 'noeviction',
  // Lets it be pointed at a new folder when its own is deleted.
  'enable-protected-configs': 'local',
};

/** The first reply to a command, or an empty text if the connection ends or stays silent. */
function ask(folder: StoreFolder, command: string, timeoutMs: number): Promise<string> {
  return new Promise((resolve) => {
    const socket = folder.connect(SOCKET).setTimeout(timeoutMs, () => socket.destroy());
    socket.on('close', () => resolve('')).write(`${command}\r\n`);
    socket.on('data', (reply) => {
      resolve(reply.toString());
      socket.destroy();
    });
  });
}

function startFailure(logFile: string): FatalError {
  const lines = readFileSync(logFile, 'utf8').trim().split('\n');
  const lastWords = lines.slice(-2).map((line) => line.replace(/^\d+:\w .*? [#*] /, ''));
  return new FatalError(`The embedded store did not start: ${lastWords.join(' ')} (Its log is ${logFile}.)`);
}

/** Resolves once it has loaded its data. The caller makes sure that no other server runs on the folder. */
export async function startServer(executable: string, folder: StoreFolder): Promise<void> {
  trimUnwrittenTail(folder.path);
  const logFile = join(folder.path, 'server.log');
  const output = openSync(logFile, 'w', 0o600);
  const args = Object.entries(SETTINGS).flatMap(([name, value]) => [`--${name}`, value]);
  const child = spawn(executable, args, {
    cwd: folder.path,
    // In a session of its own, the terminal's Ctrl-C does not reach it while Millrace still drains.
    detached: true,
    // The server refuses to start under a locale that is not installed.
    env: { ...process.env, LC_ALL: 'C' },
    stdio: ['ignore', output, output],
  });
  closeSync(output);
  child.unref();
  let failure: (() => FatalError) | undefined;
  child.on('error', (error) => (failure = () => new FatalError(`Cannot run ${executable}: ${errorText(error)}`)));
  child.on('exit', () => (failure = () => startFailure(logFile)));
  while (!(await ask(folder, 'PING', 1000)).startsWith('+PONG')) {
    if (!existsSync(logFile)) {
      // Its socket has gone with its log, so nothing could ever reach it.
      child.kill('SIGKILL');
      throw new Error('the folder was deleted while the server started');
    }
    if (failure) throw failure();
    await sleep(10);
  }
}

/** Whether it has gone. It never answers a SHUTDOWN that works. */
export async function stopServer(folder: StoreFolder): Promise<boolean> {
  await ask(folder, 'SHUTDOWN NOSAVE', 10_000);
  for (let look = 0; look < 100; look++) {
    if (!(await folder.isListening(SOCKET))) return true;
    await sleep(10);
  }
  return false;
}
