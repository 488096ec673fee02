// Makes a process save the compiled code of the bundles as it ends.
const v8 = require('node:v8');
const { saveCompiledCode } = require('./evaluate');

// V8 takes saved code only under the flags that it was saved with, and a process reads it before it sets any.
v8.setFlagsFromString = () => {};
process.once('exit', saveCompiledCode);
