import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { FatalError, type Log } from '#core';

interface Source {
  file: string;
  conda?: string;
  debian: string[];
}

interface Installer {
  cache: string;
  findOnPath: (file: string) => string | undefined;
  findInstalled: (source: Source) => string | undefined;
}

const SOURCES: Source[] = [
  { file: 'valkey-server', conda: 'valkey-server', debian: ['valkey-server'] },
  { file: 'redis-server', debian: ['redis-server'] },
];

const INSTALL_COMMAND =
  process.platform === 'darwin'
    ? '"brew install valkey"'
    : '"sudo apt-get install redis-server", "sudo dnf install valkey" or "sudo apk add valkey"';

const run = promisify(execFile);

async function isUsable(executable: string): Promise<boolean> {
  const { stdout } = await run(executable, ['--version']).catch(() => ({ stdout: '' }));
  return Number(/ v=(\d+)\./.exec(stdout)?.[1]) >= 7;
}

/** A Valkey, or a Redis of 7.0 or later: from PATH, from the user's cache, or else installed there. */
export async function findExecutable(log: Log): Promise<string> {
  const script = join(dirname(require.resolve('#package')), 'scripts', 'install-program.js');
  const { cache, findOnPath, findInstalled } = createRequire(__filename)(script) as Installer;
  for (const found of [...SOURCES.map(({ file }) => findOnPath(file)), ...SOURCES.map(findInstalled)]) {
    if (found && (await isUsable(found))) return found;
  }
  log.info({ folder: cache }, 'No Valkey or Redis 7 is on PATH. Installing one for the embedded store, this once');
  const failures: string[] = [];
  for (const source of SOURCES.filter((one) => !findInstalled(one))) {
    await run(process.execPath, [script, JSON.stringify(source)]).catch(({ stderr }: { stderr: string }) => {
      failures.push(stderr);
    });
    const installed = findInstalled(source);
    if (installed && (await isUsable(installed))) return installed;
  }
  throw new FatalError(
    `The embedded store needs Valkey, or Redis 7.0 or later, and none could be installed. Run ${INSTALL_COMMAND}, ` +
      `or name a server with --redis. ${failures.join(' ')}`.trim(),
  );
}
