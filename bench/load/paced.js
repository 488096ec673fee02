// Posts orders at a steady rate over 64 connections, for a process of its own. wrk has no pace but its fastest.
const { once } = require('node:events');
const net = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');
const { stopwatch } = require('../usage');
const { requestsTo } = require('./wrk');

const CONNECTIONS = 64;

/** Gives `{ accepted, refused }`. */
exports.post = async (url, rate, seconds) => {
  const { hostname, port } = new URL(url);
  const requests = requestsTo(url);
  const free = Array.from({ length: CONNECTIONS }, () => net.connect({ host: hostname, port, noDelay: true }));
  await Promise.all(free.map((socket) => once(socket, 'connect')));
  const elapsed = stopwatch();
  let [sent, accepted, refused] = [0, 0, 0];
  const sendDue = () => {
    const due = elapsed() < seconds ? elapsed() * rate : 0;
    while (sent < due && free.length > 0) free.shift().write(requests[sent++ % requests.length]);
  };
  for (const socket of free) {
    // A connection has one request under way, so an answer starts a chunk.
    socket.on('data', (chunk) => {
      const start = chunk.toString('latin1', 0, 12);
      if (!start.startsWith('HTTP/1.1')) return;
      if (start.endsWith('202')) accepted++;
      else refused++;
      free.push(socket);
      sendDue();
    });
  }
  for (; elapsed() < seconds || free.length < CONNECTIONS; await sleep(1)) sendDue();
  return { accepted, refused };
};
