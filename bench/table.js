const { execFileSync } = require('node:child_process');
const os = require('node:os');
const { program } = require('../testing/programs');

const COLUMNS = ['Case', 'Millrace', 'Baseline', 'Ratio', 'Target', 'Met', 'Peak memory', 'Store CPU'];

const printCells = (cells) => console.log(`| ${COLUMNS.map((_, at) => cells[at] ?? '').join(' | ')} |`);

function figure(number, unit = '') {
  const digits = Math.abs(number) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return `${number.toLocaleString('en-US', digits)} ${unit}`.trim();
}

function printHead({ scale, rounds, profile }) {
  const store = /v=(\S+)/.exec(execFileSync(program('valkey-server'), ['--version'], { encoding: 'utf8' }))[1];
  const memory = figure(os.totalmem() / 2 ** 30, 'GiB');
  console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${memory}, ${os.type()} ${os.release()}.`);
  console.log(`Node ${process.versions.node}, Valkey ${store} with \`appendfsync always\`.`);
  console.log(
    `Scale ${scale}, median of ${rounds}, load ${os.loadavg()[0]} at the start${profile ? ', profiled' : ''}.\n`,
  );
  printCells(COLUMNS);
  printCells(COLUMNS.map(() => '---'));
}

/**
 * A row has a `value` in `unit`, and may have: `what` it is, a `baseline` and what that is (`against`), and the figures
 * of the product's side (`usage`). `atLeast` and `atMost` are targets for the ratio; `under` is one for the value.
 */
function printRow(name, { what, value, unit, baseline, against, atLeast, atMost, under, usage = {} }) {
  const ratio = value / baseline;
  const [target, met] =
    [
      atLeast && [`≥ ${atLeast}`, ratio >= atLeast],
      atMost && [`≤ ${atMost}`, ratio <= atMost],
      under && [`< ${figure(under, unit)}`, value < under],
    ].find(Boolean) ?? [];
  printCells([
    what ? `${name}: ${what}` : name,
    figure(value, unit),
    against && `${figure(baseline, unit)} (${against})`,
    against && Number.isFinite(ratio) ? figure(ratio) : '',
    target,
    target && (met ? 'yes' : '**no**'),
    usage.peakBytes && figure(usage.peakBytes / 1e6, 'MB'),
    usage.storeCpuSeconds?.toFixed(2).concat(' s'),
  ]);
}

function printFailure(name, error) {
  printCells([name, `**failed**: ${error.message.split('\n')[0].slice(0, 120).replaceAll('|', '/')}`]);
  console.error(error);
}

/** The row for two sides that each have a `rate`. */
function rates(product, baseline, against, more) {
  return { value: product.rate, unit: 'items/s', baseline: baseline.rate, against, usage: product, ...more };
}

module.exports = { printFailure, printHead, printRow, rates };
