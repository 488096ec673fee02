const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { removeAtEnd } = require('./leftovers');
const { program } = require('./programs');

/**
 * A new private CA, with a server and a client certificate for 127.0.0.1, localhost and partner.test, as paths
 * of PEM files: `{ ca, server: { cert, key }, client: { cert, key } }`.
 */
function makeCertificates() {
  const dir = removeAtEnd(fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-certificates-')));
  const issue = (name, ...args) => {
    const files = { cert: path.join(dir, `${name}.crt`), key: path.join(dir, `${name}.key`) };
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}`.split(' ');
    execFileSync(program('openssl'), [...request, '-out', files.cert, '-keyout', files.key, ...args], {
      stdio: 'pipe',
    });
    return files;
  };
  const ca = issue('ca');
  const signed = ['-CA', ca.cert, '-CAkey', ca.key, '-addext', 'basicConstraints=CA:FALSE'];
  signed.push('-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:partner.test');
  return { ca: ca.cert, server: issue('server', ...signed), client: issue('client', ...signed) };
}

module.exports = { makeCertificates };
