const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { randomOf } = require('../random');
const { sendBody } = require('../senders');
const { ACKNOWLEDGE_WITHIN_MS } = require('../setup');
const { answerBody, interchangeBody, invoicesBody } = require('./bodies');
const { documentsOf, interchangeOf } = require('./reading');

const HOUR_S = 3600;
const LOOK_EVERY_MS = 200;
/** What the partner does with the interchanges that it gets, in turn. `rejects` counts documents. */
const HABITS = [
  { times: 1, rejects: 0 },
  { times: 1, rejects: 1 },
  { times: 0, rejects: 0 },
  { times: 2, rejects: 0 },
  { times: 1, rejects: Infinity },
  { times: 2, rejects: 2 },
  { times: 1, rejects: 0, afterMs: ACKNOWLEDGE_WITHIN_MS + 500 },
];

/** The partner of one standard. It sends orders, has invoices sent to it, and adds its answers to `record.answers`. */
class Trader {
  /** The `Idempotency-Key`s of the interchanges that it has seen. */
  seen = new Set();
  answering = 0;

  constructor(trade, trial, record) {
    Object.assign(this, { trade, trial, record, random: randomOf(trial.plan.seed, trade.standard) });
    this.mailbox = trial.installation.path('in', trade.inbound);
    fs.mkdirSync(this.mailbox, { recursive: true });
  }

  send(message, route, body, key) {
    return sendBody(message, { route: { name: route }, body, key }, this.trial, { random: this.random });
  }

  async sendInterchange(interchange) {
    const { installation } = this.trial;
    const [body, name] = [interchangeBody(interchange), `${interchange.control}.edi`];
    if (!interchange.byFile) return this.send(interchange, this.trade.inbound, body, name);
    const written = Date.now() / 1000 - HOUR_S;
    installation.write(`staged/${name}`, body);
    fs.utimesSync(installation.path('staged', name), written, written);
    fs.renameSync(installation.path('staged', name), `${this.mailbox}/${name}`);
  }

  sendAll() {
    const { record, trade, trial } = this;
    const inTime = async (messages, send) => {
      for (const message of messages.filter(({ standard }) => standard === trade.standard)) {
        await trial.reach(message.atMs);
        await send(message);
      }
    };
    return Promise.all([
      inTime(record.interchanges, (interchange) => this.sendInterchange(interchange)),
      inTime(record.invoices, (one) => this.send(one, trade.outbound, invoicesBody(one), `bill-${one.items[0].n}`)),
    ]);
  }

  /** A repeat is a message of its own, under another key. */
  async answer({ body }, { times, rejects, afterMs = 0 }) {
    const { standard, inbound } = this.trade;
    const interchange = interchangeOf(standard, body);
    const { control } = interchange;
    const items = this.random.shuffled(documentsOf(interchange)).map((one, at) => ({ ...one, rejected: at < rejects }));
    await sleep(afterMs);
    for (let time = 0; time < times; time++) {
      const answer = { standard, source: `${standard} answerer`, control, items };
      this.record.answers.push(answer);
      await this.send(answer, inbound, answerBody(answer), `answer-${control}-${time}`);
    }
  }

  unseen() {
    const isNew = ({ destination, taken, id }) => destination === this.trade.bills && taken && !this.seen.has(id);
    return this.record.deliveries.find(isNew);
  }

  async answerAll(onError) {
    for (; !this.isStopped; await sleep(LOOK_EVERY_MS)) {
      for (let delivery; (delivery = this.unseen()); this.seen.add(delivery.id)) {
        this.answering++;
        void this.answer(delivery, HABITS[this.seen.size % HABITS.length])
          .catch(onError)
          .finally(() => this.answering--);
      }
    }
  }

  /** Its files are taken, and it owes no answer. */
  get isDone() {
    return this.answering === 0 && !this.unseen() && fs.readdirSync(this.mailbox).every((name) => name.startsWith('.'));
  }
}

module.exports = { Trader };
