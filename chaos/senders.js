const fs = require('node:fs');
const http = require('node:http');
const { text } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const { bodyOf } = require('./bodies');
const { randomOf } = require('./random');
const { REPLY_TIMEOUT_MS } = require('./routes');

const TRY_AGAIN = [429, 503, 504];

/** Gives `{ status, retryAfter, body }`, with status 0 if no answer came. */
function post(url, body, key, timeoutMs) {
  return new Promise((resolve, reject) => {
    const options = { method: 'POST', headers: { 'idempotency-key': key }, signal: AbortSignal.timeout(timeoutMs) };
    http.request(url, options, resolve).on('error', reject).end(body);
  })
    .then(async (response) => ({
      status: response.statusCode,
      retryAfter: response.headers['retry-after'],
      body: await text(response),
    }))
    .catch((error) => ({ status: 0, body: error.message }));
}

/** Sends until the answer is final, each time through any gateway, and notes every answer in `message.answers`. */
async function send(message, { plan, fleet, signal }, random) {
  const { route, items } = message;
  const body = bodyOf(message, plan.formats[route]);
  const timeoutMs = 2000 + (route === 'prices' ? REPLY_TIMEOUT_MS : 0);
  while (!signal.aborted) {
    const gateway = random.pick(fleet.gateways());
    if (gateway) {
      const answer = await post(`${gateway}/in/${route}`, body, `key-${items[0].n}`, timeoutMs);
      (message.answers ??= []).push(answer);
      // After an earlier attempt, which may still be on its way, a cancellation is not the last word.
      message.cancelled = message.answers.length === 1 && answer.status === 504 && /"cancelled"/.test(answer.body);
      if (message.cancelled || (answer.status > 0 && !TRY_AGAIN.includes(answer.status))) return;
    }
    await sleep(250);
  }
}

/** Each sender waits for one message to be accepted before it sends the next. */
function sendRequests(requests, trial) {
  const sender = async (source) => {
    const random = randomOf(trial.plan.seed, source);
    for (const message of requests.filter((request) => request.source === source)) {
      await trial.reach(message.atMs);
      await send(message, trial, random);
      if (message.twice && !message.cancelled) await send(message, trial, random);
    }
  };
  return Promise.all([...new Set(requests.map(({ source }) => source))].map(sender));
}

/** Writes the files out of sight, each newer than the last. The result drops them, under the first name that is free. */
function stageFiles(files, installation, formats) {
  const firstSecond = Date.now() / 1000 - files.length;
  const staged = (at) => installation.path(`staged/${at}`);
  files.forEach((file, at) => {
    installation.write(`staged/${at}`, bodyOf(file, formats[file.route]));
    fs.utimesSync(staged(at), firstSecond + at, firstSecond + at);
  });
  return async ({ reach }) => {
    for (const [at, file] of files.entries()) {
      await reach(file.atMs);
      const folder = installation.path('in', file.route);
      fs.mkdirSync(folder, { recursive: true });
      for (let n = 1; !file.name || fs.existsSync(`${folder}/${file.name}`); n++) {
        file.name = `größe ${n}.${formats[file.route]}${file.gzip ? '.gz' : ''}`;
      }
      fs.renameSync(staged(at), `${folder}/${file.name}`);
    }
  };
}

module.exports = { sendRequests, stageFiles };
