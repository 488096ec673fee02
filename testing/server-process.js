const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const { isRunning, killAtEnd } = require('./leftovers');

/** Starts a server and waits until `isReady` says so. Gives a function that stops it. It never outlives the tests. */
async function startServerProcess(executable, args, { isReady, ...options }) {
  const child = spawn(executable, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => (output = (output + text).slice(-4000)));
  killAtEnd(child);
  const stop = async () => {
    if (isRunning(child) && child.kill('SIGKILL')) await once(child, 'exit');
    child.stdout.destroy();
    child.stderr.destroy();
  };
  for (const deadline = Date.now() + 40_000; !(await isReady(output)); await sleep(20)) {
    if (isRunning(child) && Date.now() < deadline) continue;
    await stop();
    throw new Error(`${executable} did not start: ${output}`);
  }
  return stop;
}

module.exports = { startServerProcess };
