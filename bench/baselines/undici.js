// The HTTP client alone: posts each line of a file by itself.
const fs = require('node:fs');
const { Pool } = require('undici');
const { emptyInbox, inParallel } = require('./inbox');

let pool;

exports.run = ({ url, concurrency, ...folders }) =>
  emptyInbox(folders, async (file) => {
    pool ??= new Pool(new URL(url).origin, { connections: concurrency });
    const lines = fs.readFileSync(file, 'utf8').trimEnd().split('\n');
    const headers = { 'content-type': 'application/x-ndjson' };
    await inParallel(lines, concurrency, async (line) => {
      const { body } = await pool.request({ path: '/', method: 'POST', headers, body: `${line}\n` });
      await body.dump();
    });
    return lines.length;
  });
