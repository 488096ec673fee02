// `npm test`: every check, from a bare checkout. Arguments go to Jest.
const { inRoot, run, runTool, setUp } = require('./setup');

/**
 * These run again on the oldest server that we support, and with the libraries loaded from their own files. Between them
 * they call the scripts of every service.
 */
const CORE_ON_REDIS = ['e2e/store/durability.test.ts', 'e2e/operating/run-once.test.ts', 'e2e/store/backup.test.ts'];

const args = process.argv.slice(2);
const isWholeRun = args.length === 0;
const targets = ['lint', 'check-format', 'check-console-types', ...(isWholeRun ? ['install-programs'] : [])];

setUp();
run(inRoot('node_modules/.bin/nx'), ['run-many', '--projects', 'workspace', '--targets', ...targets], {
  NX_DAEMON: 'false',
  NX_NO_CLOUD: 'true',
  NX_TUI: 'false',
});
runTool('jest', args);
if (isWholeRun)
  run(inRoot('node_modules/.bin/jest'), CORE_ON_REDIS, {
    MILLRACE_TEST_SERVER: 'redis-7.0',
    MILLRACE_TEST_LIBRARIES: '',
  });
