// A BullMQ job for each request. Its worker calls the receiver, and the caller gets the answer by `waitUntilFinished`.
const { Queue, QueueEvents, Worker } = require('bullmq');
const { request } = require('undici');
const { serve } = require('./fastify');

let replies = 0;

async function listen({ socket, url }) {
  const connection = { path: socket };
  const ask = async ({ data }) => {
    const headers = { 'content-type': 'application/json' };
    return (await request(url, { method: 'POST', headers, body: JSON.stringify(data) })).body.json();
  };
  // `waitUntilFinished` fails for a job that is removed before it looks.
  const queue = new Queue('quotes', { connection, defaultJobOptions: { removeOnComplete: 1000 } }).setMaxListeners(0);
  const events = new QueueEvents('quotes', { connection }).setMaxListeners(0);
  new Worker('quotes', ask, { connection, concurrency: 64 });
  await events.waitUntilReady();
  return serve(async ({ body }) => {
    const answer = await (await queue.add('quote', body)).waitUntilFinished(events);
    replies++;
    return answer;
  });
}

module.exports = { listen, drain: () => replies };
