const http = require('node:http');
const { text } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const { bodyOf } = require('./bodies');
const { randomOf } = require('./random');
const { asChanged, named, REPLY_TIMEOUT_MS } = require('./setup');

const TRY_AGAIN = [429, 503, 504];

/** Gives `{ status, retryAfter, body }`, with status 0 if no answer came, and then `timedOut` unless the connection broke. */
function post(url, body, key, timeoutMs) {
  const signal = AbortSignal.timeout(timeoutMs);
  return new Promise((resolve, reject) => {
    const options = { method: 'POST', headers: { 'idempotency-key': key }, signal };
    http.request(url, options, resolve).on('error', reject).end(body);
  })
    .then(async (response) => ({
      status: response.statusCode,
      retryAfter: response.headers['retry-after'],
      body: await text(response),
    }))
    .catch((error) => ({ status: 0, body: error.message, timedOut: signal.aborted }));
}

/**
 * Sends until the answer is final, each time through any gateway, and notes every answer in `message.answers`. At the
 * first 404 from a route that is being renamed, the sender goes over to the new name for good.
 */
async function sendBody(message, { route, body, key }, { fleet, signal }, sender) {
  const timeoutMs = 2000 + (route.reply ? REPLY_TIMEOUT_MS : 0);
  while (!signal.aborted) {
    const gateway = sender.random.pick(fleet.gateways());
    if (gateway) {
      const to = sender.newName ?? route.name;
      const answer = await post(`${gateway}/in/${to}`, body, key, timeoutMs);
      (message.answers ??= []).push({ ...answer, to, wasSteady: fleet.serves(gateway) });
      // After an earlier attempt, which may still be on its way, a cancellation is not the last word.
      message.cancelled = message.answers.length === 1 && answer.status === 504 && /"cancelled"/.test(answer.body);
      if (answer.status === 404 && route.changed?.name) sender.newName = asChanged(route).name;
      else if (message.cancelled || (answer.status > 0 && !TRY_AGAIN.includes(answer.status))) return;
    }
    await sleep(250);
  }
}

function send(message, trial, sender) {
  const route = named(trial.plan.setup.routes, message.route);
  const key = `key-${message.items[0].n}-${message.resend ?? 0}`;
  return sendBody(message, { route, body: bodyOf(message, route.format), key }, trial, sender);
}

/** Each sender waits for one message to be accepted before it sends the next. */
function sendRequests(requests, trial) {
  const sendAll = async (source) => {
    const sender = { random: randomOf(trial.plan.seed, source) };
    for (const message of requests.filter((request) => request.source === source)) {
      await trial.reach(message.atMs);
      while (trial.revision < message.needs && !trial.signal.aborted) await sleep(100);
      message.revision = trial.revision;
      await send(message, trial, sender);
      message.isSent = true;
      if (message.twice && !message.cancelled) await send(message, trial, sender);
    }
  };
  return Promise.all([...new Set(requests.map(({ source }) => source))].map(sendAll));
}

module.exports = { post, send, sendBody, sendRequests };
