const dgram = require('node:dgram');
const { once } = require('node:events');
const net = require('node:net');
const { closeAtEnd } = require('./leftovers');

const HOST = '127.0.0.1';
/** Below the ports that a system hands out by itself, to a client's socket or for port 0. */
const [FIRST_PORT, LAST_PORT] = [20_000, 29_999];

const succeeds = (socket) => once(socket, 'listening').then(Boolean, () => false);

/**
 * A TCP port on loopback that no other test is given, also while its server is down. The UDP port of the same number is
 * held as the reservation, since the system frees that however this process ends.
 */
async function reservePort() {
  for (let port = FIRST_PORT; port <= LAST_PORT; port++) {
    const reservation = dgram.createSocket('udp4').bind(port, HOST).unref();
    if (await succeeds(reservation)) {
      const server = net.createServer().listen(port, HOST);
      if (await succeeds(server)) {
        await once(server.close(), 'close');
        closeAtEnd(reservation);
        return port;
      }
    }
    reservation.close();
  }
  throw new Error(`No port from ${FIRST_PORT} to ${LAST_PORT} is free.`);
}

module.exports = { reservePort };
