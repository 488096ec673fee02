// Loaded into a process with `--require`, this does what one line in each registry would do.
require('../../dist/libs/formats/src/wrappers/registry').wrappers.push(require('./wrapper').wrapper);
require('../../dist/libs/connectors/src/registry').connectors.push(require('./transport'));
