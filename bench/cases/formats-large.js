const { codec, compareFormats } = require('../load/formats');

exports.about = 'Each format at 100 MB, against the same at 1 MB';
exports.long = true;

exports.run = (bench) =>
  compareFormats(bench, {
    name: 'formats-large',
    sizeBytes: bench.count(100e6),
    baselineOf: codec,
    against: ({ peakBytes }) => `at 1 MB, in ${Math.round(peakBytes / 1e6)} MB of memory`,
    atMost: 1.1,
  });
