#!/usr/bin/env node
// Node 22 and later keep compiled code between runs, which shortens every start.
require('node:module').enableCompileCache?.();

void require('../dist/apps/cli/src/main.js').start(process.argv.slice(2));
