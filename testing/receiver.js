const { once } = require('node:events');
const http = require('node:http');
const { buffer } = require('node:stream/consumers');

/**
 * An HTTP receiver on loopback that records what arrives. `answer(arrival)` may be async, and gives nothing for a 200, a
 * status, or `{ status, headers, body }`, where a body that is not a string goes as JSON. It can be replaced later.
 */
async function startReceiver(answer = () => 200) {
  let open = 0;
  const receiver = { answer, arrivals: [], mostAtOnce: 0 };
  // An idle connection is never closed, which could cross with a request and make it fail.
  const server = http.createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const atMs = performance.now();
    receiver.mostAtOnce = Math.max(receiver.mostAtOnce, ++open);
    try {
      const body = await buffer(request);
      const arrival = {
        atMs,
        url: request.url,
        headers: request.headers,
        body,
        /** Of a JSON or NDJSON body. */
        get items() {
          const lines = body.toString().split('\n').filter(Boolean);
          return /ndjson/.test(request.headers['content-type'])
            ? lines.map((line) => JSON.parse(line))
            : [JSON.parse(body)].flat();
        },
      };
      receiver.arrivals.push(arrival);
      const given = (await receiver.answer(arrival)) ?? 200;
      const { status = 200, headers, body: reply = '' } = typeof given === 'number' ? { status: given } : given;
      arrival.status = status;
      response.writeHead(status, headers).end(typeof reply === 'string' ? reply : JSON.stringify(reply));
    } catch {
      response.destroy();
    } finally {
      open--;
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(receiver, {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The items that it has answered with a 2xx, in order. */
    taken: () => receiver.arrivals.filter(({ status }) => status < 300).flatMap(({ items }) => items),
    stop() {
      server.closeAllConnections();
      return once(server.close(), 'close');
    },
  });
}

module.exports = { startReceiver };
