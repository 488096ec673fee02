const { formatInput } = require('../inputs/formats');
const { productOnFiles, scriptOnFiles } = require('../load/mailbox');
const { configOf, fromFolder, toFiles } = require('../routes');
const { rates } = require('../table');

exports.about = 'CSV to typed JSON and X12 to X12, from folder to folder, with exact totals';

const countSets = (bytes) => bytes.toString('latin1').match(/~\s*ST\*/g).length;

const CONVERSIONS = {
  csv: {
    read: { types: { Qty: { type: 'integer' }, Price: { type: 'decimal' } } },
    out: { key: 'Region', batch: { ...toFiles.batch, totals: { value: 'Qty * Price' } } },
  },
  x12: {
    out: { key: undefined, write: { format: 'x12' }, batch: { ...toFiles.batch, totals: { price: 'segments.PO104' } } },
    count: countSets,
  },
};

exports.run = async (bench) => {
  for (const [format, { read, out, count }] of Object.entries(CONVERSIONS)) {
    const inputs = [10e6, 50e6].map((sizeBytes) => {
      const { file, items } = formatInput(format, bench.count(sizeBytes));
      return { files: [file], items };
    });
    const config = configOf({ ...fromFolder, read: { format, ...read } }, { ...toFiles, ...out });
    const sides = {
      plain: scriptOnFiles(`convert-${format}`, inputs, { writes: format === 'csv' }),
      product: productOnFiles(config, inputs, { count }),
    };
    await bench.compare(`conversions: ${format}`, sides, ({ plain, product }) => [
      rates(product, plain, 'plain script'),
    ]);
  }
};
