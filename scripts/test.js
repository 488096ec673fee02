// `npm test`: every check, from a bare checkout. Arguments go to Jest.
const { inRoot, run, runTool, setUp } = require('./setup');

const args = process.argv.slice(2);
const isWholeRun = args.length === 0;
// The tests on Redis mostly wait, and ESLint uses one core, so they run side by side.
const targets = ['lint', 'check-format', 'check-console-types', ...(isWholeRun ? ['test-on-redis'] : [])];

setUp();
run(inRoot('node_modules/.bin/nx'), ['run-many', '--projects', 'workspace', '--targets', ...targets], {
  NX_DAEMON: 'false',
  NX_NO_CLOUD: 'true',
  NX_TUI: 'false',
});
runTool('jest', args);
