const { once } = require('node:events');
const net = require('node:net');

/**
 * Starts a loopback proxy in front of a loopback port, to break connections on purpose.
 *
 * - `cut()` resets every open connection. New ones work.
 * - `cutAfter(bytes, direction)` passes that many more bytes `'up'` (to the server) or `'down'`, then cuts. It resolves
 *   at the cut.
 * - `dropReplies()` lets requests through and discards what the server answers.
 * - `loseReplyTo(text)` passes on the next request that holds the text, discards the answer, and resets that connection.
 *   It resolves at the reset.
 * - `goDark()` accepts connections and passes nothing either way.
 * - `refuse()` cuts, and resets each new connection at once.
 * - `heal()` ends all of these, and resets the connections that lost bytes.
 *
 * `open` counts the connections of the moment, and `accepted` all so far.
 */
async function startTcpProxy(targetPort) {
  const links = new Set();
  let mode = 'pass';
  let fuse;
  let bait;
  let accepted = 0;

  function sever(link) {
    links.delete(link);
    link.client.destroy();
    link.server.destroy();
  }

  function cut() {
    links.forEach(sever);
  }

  function forward(link, from, to, direction) {
    from.on('error', () => sever(link));
    from.on('end', () => mode === 'dark' || to.end());
    to.on('drain', () => from.resume());
    from.on('data', (chunk) => {
      if (direction === 'up' && bait && chunk.includes(bait.text)) {
        const { taken } = bait;
        [bait, link.deaf] = [undefined, true];
        setTimeout(() => taken(sever(link)), 30);
      }
      if (mode === 'dark' || ((mode === 'deaf' || link.deaf) && direction === 'down')) {
        link.damaged = true;
      } else if (fuse?.direction === direction && (fuse.bytes -= chunk.length) <= 0) {
        const { bytes, blown } = fuse;
        fuse = undefined;
        to.write(chunk.subarray(0, chunk.length + bytes));
        cut();
        blown();
      } else if (!to.write(chunk)) {
        from.pause();
      }
    });
  }

  const listener = net.createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    accepted++;
    if (mode === 'refuse') return void client.resetAndDestroy();
    const server = net.connect({ host: '127.0.0.1', port: targetPort, noDelay: true, allowHalfOpen: true });
    const link = { client, server, damaged: false };
    links.add(link);
    client.on('close', () => sever(link));
    forward(link, client, server, 'up');
    forward(link, server, client, 'down');
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');

  return {
    port: listener.address().port,
    get open() {
      return links.size;
    },
    get accepted() {
      return accepted;
    },
    cut,
    cutAfter: (bytes, direction = 'up') => new Promise((blown) => (fuse = { bytes, direction, blown })),
    loseReplyTo: (text) => new Promise((taken) => (bait = { text, taken })),
    dropReplies() {
      mode = 'deaf';
    },
    goDark() {
      mode = 'dark';
    },
    refuse() {
      mode = 'refuse';
      cut();
    },
    heal() {
      mode = 'pass';
      fuse = undefined;
      for (const link of links) if (link.damaged) sever(link);
    },
    async stop() {
      cut();
      await once(listener.close(), 'close');
    },
  };
}

module.exports = { startTcpProxy };
