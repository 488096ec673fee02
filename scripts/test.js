// `npm test`: every check, from a bare checkout. Arguments go to Jest.
const { installPrograms } = require('../testing/programs');
const { inRoot, run, runTool, setUp } = require('./setup');

/** The oldest server that we support runs these again. Between them they call the scripts of every service. */
const CORE_ON_REDIS = ['e2e/durability.test.ts', 'e2e/run-once.test.ts', 'e2e/backup.test.ts'];

const args = process.argv.slice(2);

setUp();
runTool('prettier', ['--check', '--log-level', 'warn', '.']);
run('npm', ['run', '--silent', 'lint'], { NX_DAEMON: 'false', NX_NO_CLOUD: 'true', NX_TUI: 'false' });
runTool('tsc', ['-p', 'apps/console', '--noEmit']);
if (args.length === 0) installPrograms();
runTool('jest', args);
if (args.length === 0) run(inRoot('node_modules/.bin/jest'), CORE_ON_REDIS, { MILLRACE_TEST_SERVER: 'redis-7.0' });
