// `npm test`: every check, from a bare checkout. Arguments go to Jest.
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const { delimiter } = require('node:path');
const { text } = require('node:stream/consumers');
const { targets } = require('../project.json');
const { inRoot, root, setUp } = require('./setup');

const args = process.argv.slice(2);
const isWholeRun = args.length === 0;
const env = { ...process.env, PATH: inRoot('node_modules/.bin') + delimiter + process.env.PATH };

const start = ([command, ...words], stdio) => spawn(command, words, { cwd: root, env, stdio });
const succeeds = async (child) => (await once(child, 'close'))[0] === 0;

/**
 * Runs a target of project.json on the CPU time that the tests leave as they wait. Nx would give it a session of its own,
 * and Linux compares priorities only within one.
 */
async function check([name, { command }]) {
  const child = start(['nice', '-n', '19', 'sh', '-c', `exec ${command} 2>&1`], ['ignore', 'pipe', 'inherit']);
  const [hasSucceeded, output] = await Promise.all([succeeds(child), text(child.stdout)]);
  // Without the graph, ESLint skips the module boundaries and still succeeds.
  const passed = hasSucceeded && !output.includes('No cached ProjectGraph');
  return { passed, report: `${passed ? 'PASS' : 'FAIL'} ${name}\n${output}` };
}

async function runTests() {
  const scripts = isWholeRun ? ['testing/programs.js', 'scripts/test-on-redis.js'] : [];
  const commands = [...scripts.map((script) => [process.execPath, script]), ['jest', ...args]];
  for (const command of commands) if (!(await succeeds(start(command, 'inherit')))) return false;
  return true;
}

setUp();
// This stores the project graph, which ESLint needs for the module boundaries.
execFileSync('nx', ['show', 'projects'], { cwd: root, env: { ...env, NX_DAEMON: 'false', NX_NO_CLOUD: 'true' } });
void Promise.all([runTests(), ...Object.entries(targets).map(check)]).then(([havePassed, ...checks]) => {
  for (const { report } of checks) process.stdout.write(report);
  process.exitCode = havePassed && checks.every(({ passed }) => passed) ? 0 : 1;
});
