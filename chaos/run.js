// `npm run chaos`: runs seeds, and prints what the auditor found. See docs/chaos.md.
const { fork } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { program } = require('../testing/programs');
const { planOf } = require('./plan');

const USAGE = 'Usage: npm run chaos -- [--seeds 1-10,15] [--parallel 2] [--keep]';
/** Beyond a trial's own limit, for one that hangs. */
const SEED_LIMIT_MS = 480_000;
const VIOLATIONS_SHOWN = 8;

function readOptions() {
  const text = (value) => ({ type: 'string', default: value });
  const { values } = parseArgs({ options: { seeds: text('1-10'), parallel: text('2'), keep: { type: 'boolean' } } });
  if (!/^[1-9]\d*$/.test(values.parallel)) throw new Error(`--parallel is a number from 1, not "${values.parallel}".`);
  const seeds = values.seeds.split(',').flatMap((part) => {
    const [, first, last = first] = /^(\d{1,6})(?:-(\d{1,6}))?$/.exec(part) ?? [];
    if (!(last - first >= 0)) throw new Error(`"${part}" in --seeds is neither a number nor a rising range.`);
    return Array.from({ length: last - first + 1 }, (_, at) => Number(first) + at);
  });
  return { seeds: [...new Set(seeds)], parallel: Number(values.parallel), keep: values.keep };
}

function removeIfEmpty(folder) {
  if (fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
}

async function runTrial(seed, evidence, keep) {
  const args = [seed, evidence, ...(keep ? ['keep'] : [])];
  // It works within its evidence folder, so a trial that is cut short leaves nothing elsewhere.
  fs.mkdirSync(evidence);
  const env = { ...process.env, TMPDIR: evidence };
  const child = fork(path.join(__dirname, 'trial.js'), args, { env, timeout: SEED_LIMIT_MS });
  let result;
  child.on('message', (message) => (result = message));
  const [status, signal] = await once(child, 'close');
  removeIfEmpty(evidence);
  return result ?? { violations: [`the trial ended with ${status ?? signal} and no result`], items: 0, faults: [] };
}

const figure = (number) => number.toLocaleString('en-US');
const secondsSince = (startMs) => `${Math.round((performance.now() - startMs) / 1000)} s`;

function printSeed(seed, { violations, items, faults }, startMs, evidence) {
  const { formats, store, squeeze, setup } = planOf(seed);
  const setting = [
    formats.lines,
    formats.envelopes,
    ...setup.trades.map(({ kind = 'CONTRL' }) => kind),
    store !== 'single' && store,
    squeeze,
  ]
    .filter(Boolean)
    .join(', ');
  const [from, to] = [setup.routes, setup.destinations].map((parts) => parts.find(({ habits }) => habits).habits);
  const verdict = violations.length > 0 ? `${figure(violations.length)} VIOLATIONS` : 'ok';
  console.log(
    `seed ${seed}: ${verdict}, ${figure(items)} items, ${faults.length} faults, ${secondsSince(startMs)} (${setting})`,
  );
  console.log(`  changed: ${setup.changes.join(', ')}; SFTP mailbox: ${from}; SFTP destination: ${to}`);
  for (const violation of violations.slice(0, VIOLATIONS_SHOWN)) console.log(`  ${violation}`);
  if (fs.existsSync(evidence)) console.log(`  evidence: ${evidence}`);
}

function printCounts(kinds) {
  for (const kind of new Set(kinds.sort())) {
    console.log(`${String(kinds.filter((other) => other === kind).length).padStart(6)} ${kind}`);
  }
}

function printTotals(results, failed) {
  const faults = results.flatMap((result) => result.faults);
  const items = results.reduce((sum, result) => sum + result.items, 0);
  console.log(`\n${results.length} seeds, ${figure(items)} items, ${figure(faults.length)} faults, ${secondsSince(0)}`);
  printCounts(faults);
  console.log('The operator:');
  printCounts(results.flatMap((result) => result.actions ?? []));
  console.log(failed.length > 0 ? `Failed seeds: ${failed}` : 'No violations.');
}

async function main({ seeds, parallel, keep }) {
  // Installed here if need be, so that seeds do not do it side by side.
  program(process.env.MILLRACE_TEST_SERVER || 'valkey-server');
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-chaos-'));
  const [results, failed] = [[], []];
  const runSeeds = async () => {
    for (let seed; (seed = seeds.shift()) !== undefined;) {
      const [startMs, evidence] = [performance.now(), path.join(folder, `seed-${seed}`)];
      const result = await runTrial(seed, evidence, keep);
      printSeed(seed, result, startMs, evidence);
      results.push(result);
      if (result.violations.length > 0) failed.push(seed);
    }
  };
  await Promise.all(Array.from({ length: Math.min(parallel, seeds.length) }, runSeeds));
  printTotals(results, failed);
  removeIfEmpty(folder);
  process.exitCode = failed.length > 0 ? 1 : 0;
}

try {
  void main(readOptions());
} catch (error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 2;
}
