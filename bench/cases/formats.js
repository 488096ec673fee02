const { codec, compareFormats } = require('../load/formats');

exports.about = 'Each format by itself, read and written, at 1 MB';

exports.run = (bench) => {
  const native = (direction) => bench.shared(codec('ndjson', direction, { module: 'baselines/native-json' }));
  const baselines = { read: native('read'), write: native('write') };
  return compareFormats(bench, {
    name: 'formats',
    baselineOf: (_format, direction) => baselines[direction],
    against: (_figures, direction) => (direction === 'read' ? 'JSON.parse' : 'JSON.stringify'),
  });
};
