// Stands in for an ERP that takes one call every two seconds. Article A-<n> costs n.50.
const { createServer } = require('node:http');
const { json } = require('node:stream/consumers');

let lastCallMs = -Infinity;

function priceOf({ material }) {
  const [, number] = /^A-(\d+)$/.exec(material) ?? [];
  return number
    ? { found: true, material, net: `${number}.50`, currency: 'EUR' }
    : { found: false, message: 'unknown material' };
}

const server = createServer(async (request, response) => {
  if (performance.now() - lastCallMs < 2000) {
    console.log('Too many calls');
    return response.writeHead(429, { 'retry-after': 2 }).end();
  }
  lastCallMs = performance.now();

  const questions = await json(request).catch(() => undefined);
  if (!Array.isArray(questions)) return response.writeHead(400).end();
  console.log(`Priced ${questions.length} in one call`);
  response.end(JSON.stringify({ prices: questions.map(priceOf) }));
});
server.listen(process.env.PORT ?? 7402, '127.0.0.1', () => console.log(`The ERP is on port ${server.address().port}`));
