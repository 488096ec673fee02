// Sides that work through files. `inputs` is a warm-up followed by the input that is timed.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { checkOutput } = require('../output');
const { stopwatch } = require('../usage');

const ARRIVAL_MS = 120_000;

/** The warm-up is a fifth as large, and has other ids and file names. */
const warmed = (make, items) => [make(Math.ceil(items / 5), 2), make(items, 1)];

const totalItems = (inputs) => inputs.reduce((sum, { items }) => sum + items, 0);

function place({ files }, dir) {
  fs.mkdirSync(dir, { recursive: true });
  for (const file of files) fs.linkSync(file, path.join(dir, path.basename(file)));
}

const visibleFiles = (dir) => fs.readdirSync(dir).filter((name) => !name.startsWith('.')).length;

/** A watcher would be woken by every write. */
async function untilFiles(dir, count) {
  for (const endMs = Date.now() + ARRIVAL_MS; visibleFiles(dir) < count && Date.now() < endMs;) await sleep(5);
}

/**
 * Gives the figures of the last input. Each of its items becomes `parts` items. Where each input becomes one file in
 * `outbox`, the status is not asked for until that is there, which leaves the cores to the work.
 */
async function feed(
  product,
  inputs,
  { parts = 1, outbox, put = (input) => place(input, product.installation.path('inbox')) } = {},
) {
  let figures;
  let expected = await product.delivered();
  for (const input of inputs) {
    expected += input.items * parts;
    await product.frozen(() => put(input));
    const [elapsed, used] = [stopwatch(), product.meter()];
    if (outbox) await untilFiles(outbox, expected);
    const { destinations } = await product.drain(expected, outbox ? { everyMs: 1 } : {});
    const seconds = elapsed();
    figures = { items: input.items, seconds, rate: input.items / seconds, ...used() };
    assert.equal(destinations.out.delivered, expected);
  }
  return figures;
}

/** Millrace, from a folder to a folder. */
function productOnFiles(config, inputs, { parts = 1, count, ...options } = {}) {
  return async (trial) => {
    const product = await trial.product(config, options);
    const figures = await feed(product, inputs, { parts });
    checkOutput(product.installation.path('outbox'), totalItems(inputs) * parts, count);
    return figures;
  };
}

/** Times a baseline's `run(settings)`, which gives the number of items that it has dealt with. */
async function timeRuns(script, inputs, settings, put) {
  let seconds;
  for (const input of inputs) {
    await put(input);
    const elapsed = stopwatch();
    const items = await script.call('run', settings);
    seconds = elapsed();
    assert.equal(items, input.items);
  }
  return { seconds, rate: inputs.at(-1).items / seconds };
}

/** A baseline that empties `inbox` into `archive`. Unless `writes` is false, it leaves the items in `outbox`. */
function scriptOnFiles(name, inputs, { writes = true, ...more } = {}) {
  return async (trial) => {
    const dir = trial.folder('archive', 'outbox');
    const [inbox, archive, outbox] = ['inbox', 'archive', 'outbox'].map((folder) => path.join(dir, folder));
    const settings = { inbox, archive, outbox, ...more };
    const figures = await timeRuns(trial.process(`baselines/${name}`), inputs, settings, (input) =>
      place(input, inbox),
    );
    if (writes) checkOutput(outbox, totalItems(inputs));
    return figures;
  };
}

module.exports = { feed, place, productOnFiles, scriptOnFiles, timeRuns, totalItems, warmed };
