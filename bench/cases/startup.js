const { execFileSync } = require('node:child_process');
const { inRoot } = require('../../scripts/setup');
const { median } = require('../bench');
const { stopwatch } = require('../usage');

exports.about = 'How long check, read and --help take on small input';

const example = (name) => inRoot('examples/idoc-to-as400', name);
const COMMANDS = {
  '--help': ['--help'],
  check: ['check', '--config', example('millrace.yaml')],
  read: ['read', example('samples/deliveries.xml'), '--format', 'idoc-xml'],
};

exports.run = async (bench) => {
  const node = (args) => {
    const timesMs = Array.from({ length: 1 + bench.count(11) }, () => {
      const elapsed = stopwatch();
      execFileSync(process.execPath, args, { stdio: 'pipe' });
      return elapsed() * 1000;
    });
    return { ms: median(timesMs.slice(1)) };
  };
  for (const [name, args] of Object.entries(COMMANDS)) {
    const sides = {
      bare: () => node(['-e', '0']),
      product: (trial) => node([...trial.profileArgs, inRoot('bin/millrace.js'), ...args]),
    };
    await bench.compare(`startup: ${name}`, sides, ({ bare, product }) => [
      { value: product.ms, unit: 'ms', baseline: bare.ms, against: 'bare node', under: bare.ms + 200 },
    ]);
  }
};
