const { createHash, createHmac } = require('node:crypto');
const { once } = require('node:events');
const http = require('node:http');

/** The signature covers the header that is dropped, so the request is signed again. */
function signed({ method, url, headers }, secret) {
  const [, credential, list] = /Credential=([^,]+), SignedHeaders=([^,]+)/.exec(headers.authorization);
  const scope = credential.split('/').slice(1);
  const names = list.split(';').filter((name) => name in headers);
  const [path, query = ''] = url.split('?');
  const pairs = query.split('&').filter(Boolean);
  const canonical = [
    method,
    path,
    pairs
      .map((pair) => (pair.includes('=') ? pair : `${pair}=`))
      .sort()
      .join('&'),
    names.map((name) => `${name}:${headers[name]}\n`).join(''),
    names.join(';'),
    headers['x-amz-content-sha256'],
  ].join('\n');
  const digest = createHash('sha256').update(canonical).digest('hex');
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope.join('/'), digest].join('\n');
  const signature = [...scope, text].reduce(
    (key, part) => createHmac('sha256', key).update(part).digest(),
    `AWS4${secret}`,
  );
  return `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=${names.join(';')}, Signature=${signature.toString('hex')}`;
}

/**
 * Makes a server from s3-server.js one that ignores `If-None-Match`, as Google Cloud Storage does. `settings` lead through
 * it. Each request waits for `before(request)`, if that is set.
 */
async function startUnconditionalS3(server) {
  const proxy = { before: undefined };
  const listener = http.createServer(async (request, response) => {
    await proxy.before?.(request);
    const { method, url, headers } = request;
    if (headers['if-none-match']) {
      delete headers['if-none-match'];
      headers.authorization = signed(request, server.env.AWS_SECRET_ACCESS_KEY);
    }
    const onward = http.request({ host: '127.0.0.1', port: server.port, method, path: url, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(proxy, {
    settings: { ...server.settings, endpoint: `http://127.0.0.1:${listener.address().port}` },
    async stop() {
      listener.closeAllConnections();
      await once(listener.close(), 'close');
    },
  });
}

module.exports = { startUnconditionalS3 };
