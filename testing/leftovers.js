// What a test, a benchmark or a chaos run has not cleared away itself goes when it ends.
const { rmSync } = require('node:fs');

const children = new Set();
const folders = [];
const sockets = [];

globalThis.clearLeftovers = () => {
  for (const child of children) child.kill('SIGKILL');
  for (const socket of sockets.splice(0)) socket.close();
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

function closeAtEnd(socket) {
  sockets.push(socket);
}

const isRunning = (child) => children.has(child);

module.exports = { closeAtEnd, isRunning, killAtEnd, removeAtEnd };
