const { orderWorkbook } = require('../inputs/workbooks');
const { productOnFiles, scriptOnFiles, warmed } = require('../load/mailbox');
const { configOf, fromFolder, toFiles } = require('../routes');
const { rates } = require('../table');

exports.about = 'A workbook of 200,000 rows, to NDJSON files by 20 keys';

exports.run = (bench) => {
  const inputs = warmed(orderWorkbook, bench.count(200_000));
  const config = configOf({ ...fromFolder, read: { format: 'xlsx' } }, { ...toFiles, key: 'Region' });
  const sides = {
    library: scriptOnFiles('read-excel-file', inputs, { writes: false }),
    product: productOnFiles(config, inputs),
  };
  return bench.compare('excel', sides, ({ library, product }) => [
    rates(product, library, 'read-excel-file alone', { unit: 'rows/s', atLeast: 0.6 }),
    { what: 'peak memory', value: product.peakBytes / 1e6, unit: 'MB', under: 400 },
  ]);
};
