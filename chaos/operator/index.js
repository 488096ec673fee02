const { setTimeout: sleep } = require('node:timers/promises');
const { randomOf } = require('../random');
const { named } = require('../setup');
const { Batches } = require('./batches');
const { Desk } = require('./desk');
const { Letters } = require('./letters');

const PAUSE_MS = 400;

/** Acts on dead letters and batches at random, through the API, and adds what was asked and answered to the record. */
class Operator {
  /** Once the faults have healed and all is sent, the operator does only what brings the work to an end. */
  isCalm = false;
  /** The last look was a calm one, and found nothing to do. */
  isDone = false;
  isStopped = false;

  constructor(trial, record) {
    const random = randomOf(trial.plan.seed, 'operator');
    const desk = new Desk(trial, record, random);
    Object.assign(this, { trial, random, desk });
    this.letters = new Letters(trial, record, desk, random);
    this.batches = new Batches(trial, desk, random);
  }

  /** Gives whether the route needs nothing more. A trading partner's routes, and the one that is removed, are left alone. */
  async attend({ name, dead, heldBatches, destinations }, isCalm) {
    const route = named(this.trial.plan.setup.routes, name);
    if (!route || route.reply || route.temporary) return true;
    const isStuck = heldBatches > 0 || Object.values(destinations).some(({ failing }) => failing);
    const [isClear] = await Promise.all([
      dead === 0 || this.letters.attend({ route, name }, isCalm),
      isStuck && this.batches.attend(name, isCalm),
      !isCalm && this.random.chance(route.dedupe ? 0.3 : 0.1) && this.batches.replay(name),
    ]);
    return isClear && heldBatches === 0;
  }

  async work() {
    while (!this.isStopped) {
      const { isCalm } = this;
      const routes = await this.desk.get('routes');
      const cleared = await Promise.all(routes?.map((status) => this.attend(status, isCalm)) ?? [false]);
      this.isDone = isCalm && cleared.every(Boolean);
      await sleep(PAUSE_MS);
    }
  }
}

module.exports = { Operator };
