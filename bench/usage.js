// What a process uses, as Linux tells it.
const fs = require('node:fs');

const TICKS_PER_SECOND = 100;

/** Of all its threads, and of its children that have ended, such as the store's rewrites of its log. */
function cpuSeconds(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

function statusBytes(pid, name) {
  return 1024 * Number(new RegExp(`${name}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
}

const residentBytes = (pid) => statusBytes(pid, 'VmRSS');
const peakBytes = (pid) => statusBytes(pid, 'VmHWM');

async function storeBytes(server) {
  return Number(/used_memory:(\d+)/.exec(await server.call('INFO', 'memory'))[1]);
}

/** Gives a function that tells the seconds since now. */
function stopwatch() {
  const startMs = performance.now();
  return () => (performance.now() - startMs) / 1000;
}

module.exports = { cpuSeconds, peakBytes, residentBytes, stopwatch, storeBytes };
