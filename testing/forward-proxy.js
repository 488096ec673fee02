const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');
const net = require('node:net');
const { pipeline } = require('node:stream');

/**
 * An HTTP proxy on loopback. It takes every name that ends in `.test` to the same port on 127.0.0.1, and answers 403 for
 * any other. With `login`, a `user:password`, it answers 407 to others. Like Squid's, its error pages quote the request.
 * With `tls`, it is itself reached by HTTPS. `seen` has the method and target of each request.
 */
async function startForwardProxy({ login, tls } = {}) {
  const [seen, tunnels] = [[], []];
  function refusalOf({ method, url, headers }, hostname) {
    seen.push(`${method} ${url}`);
    if (login && headers['proxy-authorization'] !== `Basic ${Buffer.from(login).toString('base64')}`) return 407;
    return hostname.endsWith('.test') ? undefined : 403;
  }
  const server = tls
    ? https.createServer({ cert: fs.readFileSync(tls.cert), key: fs.readFileSync(tls.key) })
    : http.createServer();
  server.on('request', (request, response) => {
    const { hostname, port, origin } = new URL(request.url);
    const status = refusalOf(request, hostname);
    if (status) return response.writeHead(status).end(`Denied: ${request.headers['proxy-authorization']}`);
    const { 'proxy-authorization': _, ...headers } = request.headers;
    const options = { host: '127.0.0.1', port, method: request.method, path: request.url.slice(origin.length) };
    const onward = http.request({ ...options, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (request, socket) => {
    tunnels.push(socket.on('error', () => socket.destroy()));
    const [hostname, port] = request.url.split(':');
    const status = refusalOf(request, hostname);
    if (status) return socket.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    pipeline(socket, net.connect(Number(port), '127.0.0.1'), socket, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    host: `127.0.0.1:${server.address().port}`,
    seen,
    stop() {
      tunnels.forEach((socket) => socket.destroy());
      server.close().closeAllConnections();
    },
  };
}

/** This process's environment, with no proxy variables but these. */
function withProxies(variables) {
  const others = Object.entries(process.env).filter(([name]) => !/^(https?|no)_proxy$/i.test(name));
  return { ...Object.fromEntries(others), ...variables };
}

module.exports = { startForwardProxy, withProxies };
