// Stands in for a REST API that allows two calls a second.
const { createServer } = require('node:http');
const { json } = require('node:stream/consumers');

let callsMs = [];

const server = createServer(async (request, response) => {
  const nowMs = performance.now();
  callsMs = callsMs.filter((atMs) => nowMs - atMs < 1000);
  if (callsMs.length === 2) {
    console.log('Too many calls');
    return response.writeHead(429, { 'retry-after': 1 }).end();
  }
  callsMs.push(nowMs);

  const { records } = await json(request).catch(() => ({}));
  if (!Array.isArray(records)) return response.writeHead(400).end();
  const results = records.map(({ email }) =>
    /@/.test(email) ? { saved: true } : { saved: false, reason: 'not an email address' },
  );
  console.log(`Saved ${results.filter(({ saved }) => saved).length} of ${records.length} records`);
  response.end(JSON.stringify({ results }));
});
server.listen(process.env.PORT ?? 7401, '127.0.0.1', () => console.log(`The CRM is on port ${server.address().port}`));
