const { setTimeout: sleep } = require('node:timers/promises');
const { startSftpGateway } = require('../testing/sftp-gateway');
const { collectFiles } = require('./receivers');

const REQUEST_WAIT_MS = 6000;

const serverFor = ({ habits }) => startSftpGateway(Object.fromEntries(habits.map((habit) => [habit, true])));

/** Adds what the server takes to `deliveries`. Gives a function that stops it. */
function collectUploads(server, { name: destination, habits }, deliveries) {
  // Without a rename, a file has its name while it grows.
  if (!habits.includes('collectsOnClose'))
    return collectFiles(server.root, { destination }, deliveries, { atEnd: habits.includes('noRename') });
  const take = () => {
    for (const { name, bytes } of server.collected.splice(0))
      deliveries.push({ destination, id: name, atMs: performance.now(), taken: true, body: bytes.toString() });
  };
  const timer = setInterval(take, 50);
  return () => take(clearInterval(timer));
}

/** A partner's two SFTP servers: the `mailbox` that a route takes files from, and the `inbox` that it delivers to. */
async function startPartner({ routes, destinations }, deliveries) {
  const [route, destination] = [routes, destinations].map((parts) => parts.find(({ habits }) => habits));
  const [mailbox, inbox] = await Promise.all([serverFor(route), serverFor(destination)]);
  const traps = new Set();
  for (const server of [mailbox, inbox]) {
    server.hangsUp = (moment, request) => {
      const trap = [...traps].find((one) => one.server === server && one.moment === moment && one.request === request);
      trap?.sprung(true);
      return traps.delete(trap);
    };
  }
  return {
    mailbox,
    inbox,
    stopCollecting: collectUploads(inbox, destination, deliveries),
    /** Cuts a connection just before or after its next request of some kind. Gives false if none comes soon. */
    async hangUp(random) {
      const server = random.pick([mailbox, inbox]);
      const requests = [
        'OPEN',
        server === inbox ? 'WRITE' : 'READ',
        'CLOSE',
        ...(server.habits.noRename ? [] : ['RENAME']),
      ];
      const trap = { server, moment: random.pick(['before', 'after']), request: random.pick(requests) };
      const springing = new Promise((sprung) => traps.add(Object.assign(trap, { sprung })));
      return Promise.race([springing, sleep(REQUEST_WAIT_MS, false)]).finally(() => traps.delete(trap));
    },
    stop: () => Promise.all([mailbox.stop(), inbox.stop()]),
  };
}

module.exports = { startPartner };
