const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');

/**
 * Ends TLS on loopback, and passes each request to the URL that its `upstream(request)` gives. Like nginx by default, it
 * replaces the Host and adds no X-Forwarded header.
 */
async function startTlsProxy({ cert, key }) {
  const server = https.createServer({ cert: fs.readFileSync(cert), key: fs.readFileSync(key) }, (request, response) => {
    const { host, hostname, port } = new URL(proxy.upstream(request));
    const options = {
      hostname,
      port,
      path: request.url,
      method: request.method,
      headers: { ...request.headers, host },
    };
    const passed = http.request(options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(passed.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = {
    url: `https://127.0.0.1:${server.address().port}`,
    upstream: undefined,
    stop: () => void server.close().closeAllConnections(),
  };
  return proxy;
}

module.exports = { startTlsProxy };
