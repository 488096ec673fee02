// What a test, a benchmark or a chaos run has not cleared away itself goes when it ends.
const { rmSync } = require('node:fs');

const children = new Set();
const folders = [];

globalThis.clearLeftovers = () => {
  for (const child of children) child.kill('SIGKILL');
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
};
process.once('exit', globalThis.clearLeftovers);

function killAtEnd(child) {
  children.add(child.once('exit', () => children.delete(child)));
  return child;
}

function removeAtEnd(folder) {
  folders.push(folder);
  return folder;
}

const isRunning = (child) => children.has(child);

module.exports = { isRunning, killAtEnd, removeAtEnd };
