const { productOnIdocs } = require('../as400');
const { idocPacket } = require('../inputs/idocs');
const { scriptOnFiles, warmed } = require('../load/mailbox');
const { rates } = require('../table');

exports.about = 'A packet of 30,000 IDocs as XML, to EBCDIC header and detail records';

exports.run = (bench) => {
  const inputs = warmed(idocPacket, bench.count(30_000));
  const sides = { parser: scriptOnFiles('saxes', inputs, { writes: false }), product: productOnIdocs(inputs) };
  return bench.compare('idoc', sides, ({ parser, product }) => [
    rates(product, parser, 'saxes alone', { unit: 'IDocs/s', atLeast: 0.8 }),
  ]);
};
