// Runs some tests on the oldest server that we support, and with all code loaded from its own files. Between them they
// call the scripts of every service.
const { inRoot, run } = require('./setup');

const FILES = ['e2e/store/durability.test.ts', 'e2e/operating/run-once.test.ts', 'e2e/store/backup.test.ts'];

run(inRoot('node_modules/.bin/jest'), FILES, { MILLRACE_TEST_SERVER: 'redis-7.0', MILLRACE_TEST_LIBRARIES: '' });
