// The yardstick for formats: JSON.parse and JSON.stringify on lines of JSON. Each gives the bytes dealt with.
const fs = require('node:fs');
const { linesOf } = require('./inbox');

let sample;

async function read({ file }, _small, take = () => {}) {
  for await (const lines of linesOf(file)) for (const line of lines) take(JSON.parse(line));
  return fs.statSync(file).size;
}

async function write(input) {
  if (!sample) await read(input, input, (value) => (sample ??= []).push(value));
  return Buffer.from(sample.map((value) => `${JSON.stringify(value)}\n`).join('')).length;
}

module.exports = { read, write };
