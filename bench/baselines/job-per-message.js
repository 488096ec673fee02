// A BullMQ job for each message or line, and a worker that appends it to its region's file without syncing.
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Queue, Worker } = require('bullmq');
const { serve } = require('./fastify');
const { emptyInbox, linesOf } = require('./inbox');

let queue;
let [added, delivered] = [0, 0];

function open({ socket, outbox }) {
  const connection = { path: socket };
  const files = {};
  const append = async ({ data }) => {
    files[data.region] ??= fs.openSync(path.join(outbox, `${data.region}.ndjson`), 'a');
    fs.writeSync(files[data.region], `${JSON.stringify(data)}\n`);
  };
  new Worker('orders', append, { connection, concurrency: 200 }).on('completed', () => delivered++);
  return new Queue('orders', { connection, defaultJobOptions: { removeOnComplete: true } });
}

async function drain() {
  while (delivered < added) await sleep(5);
  return delivered;
}

function listen(settings) {
  queue = open(settings);
  return serve(async ({ body }, reply) => {
    added++;
    const { id } = await queue.add('order', body);
    return reply.code(202).send({ id });
  });
}

function run(settings) {
  queue ??= open(settings);
  return emptyInbox(settings, async (file) => {
    const before = delivered;
    for await (const lines of linesOf(file)) {
      added += lines.length;
      await queue.addBulk(lines.map((line) => ({ name: 'order', data: JSON.parse(line) })));
    }
    return (await drain()) - before;
  });
}

module.exports = { drain, listen, run };
