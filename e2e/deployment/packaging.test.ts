import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterwards } from '../support/system';
import { checkout } from './documented';
import { withoutNpmRun } from './image';
import { idocsIn, SAMPLE_IDOCS } from './main-job';

const env = { ...withoutNpmRun(process.env), npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
const run = (cwd, file, ...args) => execFileSync(file, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
let dir;

beforeEach(() => {
  dir = fs.mkdtempSync(join(tmpdir(), 'millrace-package-'));
  afterwards(() => fs.rmSync(dir, { recursive: true, force: true }));
});

/** On the embedded store, as a new user has it. */
function expectMainJob(millrace) {
  run(dir, millrace, 'init', 'my gateway');
  const cwd = join(dir, 'my gateway');
  const { status, stdout, stderr } = spawnSync(millrace, ['run', '--once'], { cwd, env, encoding: 'utf8' });
  // One of the sample IDocs is bad.
  expect({ status, output: stdout + stderr }).toEqual({ status: 3, output: expect.stringContaining('LFIMG') });
  expect(idocsIn(join(cwd, 'outbox'))).toEqual(SAMPLE_IDOCS);
}

test('installed globally from npm pack, it does the main job', () => {
  // The tests' own build is packed: a new one would change dist/ under the other tests.
  const [{ filename, files }] = JSON.parse(
    run(checkout, 'npm', 'pack', '--json', '--ignore-scripts', '--pack-destination', dir),
  );
  const unwanted = /\.ts$|\.test\.|\.env|(^|\/)(inbox|outbox)\//;
  expect(files.map(({ path }) => path).filter((path) => unwanted.test(path))).toEqual([]);
  run(dir, 'npm', 'install', '--global', '--prefix', join(dir, 'global'), `./${filename}`);
  expectMainJob(join(dir, 'global/bin/millrace'));
}, 600_000);

// It installs every build tool and compiles, from the last commit.
(process.env.MILLRACE_TEST_FULL ? test : test.skip)(
  'installed from a Git URL, it builds itself and does the main job',
  () => {
    fs.writeFileSync(join(dir, 'package.json'), '{ "private": true }');
    run(dir, 'npm', 'install', `git+${pathToFileURL(checkout).href}`);
    expectMainJob(join(dir, 'node_modules/.bin/millrace'));
  },
  900_000,
);
