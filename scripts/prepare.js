// npm runs this before it packs the checkout or installs it elsewhere, and also after any install into the checkout.
// Only the first two need a build.
const { realpathSync } = require('node:fs');
const { root, setUp } = require('./setup');

const { npm_command: command, npm_config_global: isGlobal, npm_config_local_prefix: project = root } = process.env;
const isPacking = command === 'pack' || command === 'publish' || command === 'link';
if (isPacking || isGlobal === 'true' || realpathSync(project) !== root) setUp();
