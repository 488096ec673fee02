// A receiver that keeps nothing but a count, for a process of its own. testing/receiver.js keeps every request.
const { once } = require('node:events');
const http = require('node:http');
const { countLines } = require('../output');

let items = 0;

function count(body) {
  items += countLines(body);
  return '';
}

/** Answers an order, or each of an array of them, with its id. */
function quote(body) {
  const asked = JSON.parse(body);
  const answer = ({ id }) => (items++, { id, price: 12.5 });
  return JSON.stringify(Array.isArray(asked) ? { results: asked.map(answer) } : answer(asked));
}

/** Gives its URL. It takes NDJSON, or with `quotes` JSON. */
async function listen({ quotes = false, delayMs = 0 } = {}) {
  const server = http.createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    const chunks = [];
    const answer = () => {
      if (quotes) response.setHeader('content-type', 'application/json');
      response.end((quotes ? quote : count)(Buffer.concat(chunks)));
    };
    request.on('data', (chunk) => chunks.push(chunk)).on('end', delayMs ? () => setTimeout(answer, delayMs) : answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}/`;
}

module.exports = { listen, taken: () => items };
