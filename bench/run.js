// `npm run bench`: measures Millrace beside plain baselines, and prints a Markdown table.
const fs = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { Bench } = require('./bench');
const { printFailure, printHead } = require('./table');

const USAGE = `Usage: npm run bench -- [NAME...] [options]

  --list          Names the cases
  --all           Runs the long cases too
  --scale N       Multiplies inputs and durations, such as 0.1
  --rounds N      Alternates baseline and product N times, and takes medians
  --only REGEX    Within the cases, only the comparisons whose name matches
  --profile DIR   Runs the product under --cpu-prof, and leaves the profiles there`;

const cases = new Map(
  fs.readdirSync(path.join(__dirname, 'cases')).map((file) => [path.parse(file).name, require(`./cases/${file}`)]),
);

function readCommandLine() {
  const [flag, text] = [{ type: 'boolean' }, { type: 'string' }];
  const options = { help: flag, list: flag, all: flag, scale: text, rounds: text, only: text, profile: text };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [scale, rounds] = [Number(values.scale ?? 1), Number(values.rounds ?? 1)];
  if (!(scale > 0)) throw new Error('--scale must be a number above 0.');
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds must be a whole number above 0.');
  const unknown = positionals.find((name) => !cases.has(name));
  if (unknown) throw new Error(`There is no case "${unknown}". There are: ${[...cases.keys()].join(', ')}.`);
  const usual = [...cases.keys()].filter((name) => values.all || !cases.get(name).long);
  return {
    ...values,
    scale,
    rounds,
    only: new RegExp(values.only ?? ''),
    names: positionals.length > 0 ? positionals : usual,
  };
}

async function main(options) {
  if (options.help) return console.log(USAGE);
  if (options.list) {
    for (const [name, { about, long }] of cases) console.log(`${name.padEnd(17)}${about}${long ? ' (long)' : ''}`);
    return;
  }
  printHead(options);
  const bench = new Bench(options);
  const interrupt = () => Promise.resolve(bench.trial?.close()).finally(() => process.exit(1));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, interrupt);
  for (const name of options.names) {
    try {
      await cases.get(name).run(bench);
    } catch (error) {
      printFailure(name, error);
    }
  }
}

try {
  main(readCommandLine());
} catch (error) {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exitCode = 2;
}
