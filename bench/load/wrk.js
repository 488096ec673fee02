const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { program } = require('../../testing/programs');
const { orders } = require('../inputs/orders');

/** Stands for a number that no other request has. */
const UNIQUE = '#'.repeat(10);
let runs = 0;

/** Orders as whole HTTP requests. `body` turns an order into what is sent, and with `each` a list of so many. */
function requestsTo(url, { headers, body = JSON.stringify, count = 20_000, each } = {}) {
  const { host, pathname } = new URL(url);
  const orderAt = orders(1);
  return Array.from({ length: count }, (_, index) => {
    const bytes = Buffer.from(
      body(each ? Array.from({ length: each }, (_, at) => orderAt(index * each + at)) : orderAt(index)),
    );
    const all = { Host: host, 'Content-Type': 'application/json', 'Content-Length': bytes.length, ...headers };
    const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
    return Buffer.concat([Buffer.from(`POST ${pathname} HTTP/1.1\r\n${lines.join('')}\r\n`), bytes]);
  });
}

/** Posts orders over 64 connections. Gives `{ accepted, refused, seconds, p99Ms }`. */
async function wrk(trial, url, seconds, shape) {
  const requests = requestsTo(url, shape);
  const file = path.join(trial.folder(), 'requests');
  fs.writeFileSync(file, Buffer.concat(requests.flatMap((request) => [Buffer.from(`${request.length}\n`), request])));
  const args = ['-t1', '-c64', `-d${seconds}s`, '--timeout', '60s', '-s', path.join(__dirname, 'post.lua'), url];
  const firstNumber = requests[0].includes(UNIQUE) ? [String((runs++ % 100) * 1e8)] : [];
  const { stdout } = await promisify(execFile)(program('wrk'), [...args, '--', file, ...firstNumber]);
  const { answers, broken, ...figures } = JSON.parse(stdout.trim().split('\n').at(-1));
  assert.equal(broken, 0, `${broken} requests got no answer`);
  return { accepted: answers - figures.refused, ...figures };
}

module.exports = { requestsTo, UNIQUE, wrk };
