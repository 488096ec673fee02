// Makes `Date.now` follow a clock of clock.js.
const { readFileSync } = require('node:fs');

const { now } = Date;
Date.now = () => now() + 1000 * Number(readFileSync(process.env.FAKETIME_TIMESTAMP_FILE, 'utf8'));
