import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { CLAIMED } from '../jobs/jobs';
import { control, mendDead } from '../operating/scripts';
import { forgetLetters } from '../payloads/scripts';
import {
  apply,
  chainOf,
  delivered,
  died,
  discard,
  failed,
  halvesOf,
  held,
  JOBS,
  letterOf,
  mend,
  progress,
  purgeAll,
  replaced,
  sealing,
  turnOf,
  Worker,
} from '../testing/batches';
import { leftOf, Model, observed } from '../testing/model';
import { age, clear, dump, kindsOfKeys, reported, run } from '../testing/route';

const pick = (list, choice) => list[choice % list.length];

/** Takes each step in the store and in the model, as the services would, and compares the two after it. */
class Scenario {
  model = new Model();
  keys = {};
  /** The calls that replaced workers have yet to make. */
  staleCalls = [];
  /** Every call of the present step is sent twice. */
  repeats = false;

  /** `own` is the work whose job the caller has, and moves by itself. */
  async check(reply, again, own) {
    const before = this.keys[JOBS] ?? {};
    this.keys = await dump();
    expect(observed(this.keys)).toEqual(this.model.expected);
    const scores = this.keys[JOBS] ?? {};
    const changed = Object.entries(scores).filter(
      ([id, score]) => score !== before[id] && score !== CLAIMED && id !== own?.id,
    );
    if (reply) {
      expect(reported(reply)).toMatchObject(Object.fromEntries(changed));
      expect(scores).toMatchObject(reported(reply));
    }
    for (const { id, isNew = false } of reply?.jobs ?? []) {
      expect(isNew).toBe(!(id in before));
      const work = this.model.works.find((one) => one.id === id);
      work.job = { addedMs: (work.job?.addedMs ?? 0) + 1, failures: 0 };
    }
    if (this.repeats && again) await this.hasNoEffect(again);
  }

  async hasNoEffect(call) {
    const reply = await call();
    expect([await dump(), reported(reply)]).toEqual([this.keys, {}]);
    return reply;
  }

  /** Follows what a worker was told to do next. */
  async follow(work, worker, reply) {
    const { model } = this;
    const isFinished = model.batchesOf(work).length === 0;
    const refusal = isFinished ? 'done' : work.state === 'held' ? 'held' : !model.mayStart(work) && 'behind';
    expect(refusal ? [refusal] : work.isDelayed ? ['delayed'] : ['send', 'waiting', 'outage']).toContain(reply.state);
    if (reply.state === 'outage') expect(model.works.some((other) => other !== work && other.worker)).toBe(true);
    work.worker = reply.state === 'send' ? Object.assign(worker, { grant: reply.record }) : undefined;
    work.job.hasFailed = reply.state === 'held';
    if (['held', 'delayed', 'outage'].includes(reply.state)) work.job.failures++;
    await this.check(reply, worker.again, work);
  }

  async assign({ wanted }) {
    const { sealed, input, reply } = await sealing(wanted);
    for (const work of sealed) this.model.add(work);
    await this.check(reply, () => apply(input));
  }

  /** BullMQ may hand out any job: one that has stalled, was promoted or retried, or was not moved in time. */
  async claim({ choice }, work = pick(this.model.works, choice)) {
    if (!work) return;
    const { worker: old, job } = work;
    if (old) {
      const outcome = work.members ? turnOf(work, old.grant.fates, old.grant.fates.replace('.', 'd')) : delivered(work);
      this.staleCalls.push(() => old.settle(outcome, 'claim'));
    }
    if (work.state === 'held' && job.hasFailed) Object.assign(work, { state: 'pending', isFailing: false });
    work.isDelayed = false;
    const worker = new Worker(work, { addedMs: job.addedMs, failures: job.failures });
    const reply = await worker.claim();
    expect(reply.state).not.toBe('waiting');
    await this.follow(work, worker, reply);
  }

  async settle({ choice, outcome, after, sent = 1 }) {
    const withWorker = () => this.model.works.filter(({ worker }) => worker);
    if (withWorker().length === 0)
      await this.claim(
        {},
        pick(
          this.model.works.filter((one) => this.model.mayStart(one)),
          choice,
        ),
      );
    const work = pick(withWorker(), choice);
    if (!work) return;
    const { worker } = work;
    const turn = work.members ? this.turn(work, outcome, sent) : this.attempt(work, outcome, worker.grant.skip);
    await this.follow(work, worker, await worker.settle(turn, work.members && outcome === 'slow' ? 'keep' : after));
  }

  /** Gives the settlement. */
  attempt(batch, outcome, skips) {
    const { model } = this;
    // Nothing is ever sent ahead of an earlier batch of its key.
    expect(skips || model.isFirst(batch)).toBe(true);
    if (skips || outcome === 'die') {
      const settlement = died(batch);
      model.advance(batch, 'dead');
      model.letters.push({ id: batch.id, blob: batch.blob, count: 1 });
      return settlement;
    }
    if (outcome === 'fail') {
      Object.assign(batch, { isFailing: true, isDelayed: !batch.skip });
      return failed(batch);
    }
    if (outcome === 'hold') {
      if (!batch.skip) batch.state = 'held';
      return held(batch);
    }
    if (outcome === 'halve' && batch.count > 1 && batch.done === 0) {
      const halves = halvesOf(batch);
      model.halve(batch, halves);
      return replaced(batch, halves);
    }
    if (outcome === 'partly' && leftOf([batch]) > 1) {
      model.advance(batch, 'delivered', 1);
      return { id: batch.id, step: 'continue', contact: 'answered', progress: progress(1) };
    }
    const settlement = delivered(batch);
    model.advance(batch, 'delivered');
    return settlement;
  }

  /** Delivers some of what the grant allows, and then has `outcome` befall the next batch. */
  turn(group, outcome, sent) {
    const { fates: before, blocked = {} } = group.worker.grant;
    const sendable = group.members.filter((member, at) => before[at] === '.' && !blocked[chainOf(member)]);
    expect(sendable).not.toEqual([]);
    const [last, ...others] = sendable.splice(Math.min(sent, sendable.length - 1));
    const [fates, settlements] = [[...before], []];
    const end = (member, fate) => {
      fates[group.members.indexOf(member)] = fate;
      if (fate === 'd') this.attempt(member, 'deliver');
      else member.group = undefined;
    };
    for (const member of sendable) end(member, 'd');
    if (outcome === 'slow') for (const member of others.filter(({ key }) => !key || key !== last.key)) end(member, 'l');
    else end(last, outcome === 'deliver' ? 'd' : 'l');
    if (!last.group) settlements.push(this.attempt(last, outcome));
    return turnOf(group, before, fates.join(''), ...settlements);
  }

  async stale({ choice }) {
    const [call] = this.staleCalls.splice(choice % this.staleCalls.length, 1);
    if (call) expect((await this.hasNoEffect(call)).state).not.toBe('send');
  }

  async mend({ choice, action }) {
    const troubled = this.model.works.filter(({ state, isFailing }) => state === 'held' || isFailing);
    const work = pick(troubled.length > 0 ? troubled : this.model.works, choice);
    if (!work) return;
    const applies = work.state === 'held' || (work.isFailing && !work.skip);
    const isFailing = work.state !== 'held' && work.isFailing;
    if (applies) Object.assign(work, { state: 'pending', isFailing, isDelayed: false, skip: action === 'skipped' });
    const terms = { token: randomUUID(), failing: true };
    const reply = await mend(action, [work], terms);
    expect(reply.missed).toEqual(applies ? {} : [work.id]);
    await this.check(reply, () => mend(action, [work], terms));
  }

  async discard({ choice }) {
    const work = pick(this.model.works, choice);
    if (!work) return;
    const batches = this.model.batchesOf(work);
    const [given, terms] = [work.members ? { id: work.id, members: batches } : { ...work }, { token: randomUUID() }];
    const reply = await discard([given], terms);
    expect(reply.items).toBe(leftOf(batches));
    for (const batch of batches) this.model.advance(batch, 'discarded');
    await this.check(reply, () => discard([given], terms));
  }

  /** It reports no jobs, since its caller promotes all that are delayed. */
  async hurry() {
    await run(control, { action: 'hurry' });
    for (const work of this.model.works) work.isDelayed = false;
    await this.check();
  }

  async purge() {
    await purgeAll();
    await this.check({});
  }

  /** With a receiver that takes everything, and an operator who retries what is held and discards dead letters. */
  async finish() {
    const { model } = this;
    for (let turns = 2 * model.batches.length; model.batches.length > 0; turns--) {
      expect(turns).toBeGreaterThan(0);
      if (model.works.some(({ state }) => state === 'held')) {
        const stuck = model.works.filter(({ state }) => state === 'held');
        for (const work of stuck) Object.assign(work, { state: 'pending', isFailing: false });
        await this.check(await mend('retried', stuck));
      }
      await this.settle({ choice: 0, outcome: 'deliver', after: 'claim', sent: 99 });
    }
    while (this.staleCalls.length > 0) await this.stale({ choice: 0 });
    const letters = await Promise.all(this.model.letters.map(letterOf));
    await run(mendDead, { token: randomUUID(), action: 'discarded', letters });
    const pages = this.model.letters.map(({ id }, at) => ({ number: at + 1, keys: [id] }));
    await run(forgetLetters, { pages });
    await age('layouts-used');
    await purgeAll();
    // `writer` and `operation` expire.
    const lasting = ['figures', 'destinations', 'destination', 'writer', 'operation'];
    expect((await kindsOfKeys()).filter((kind) => !lasting.includes(kind))).toEqual([]);
  }
}

const choice = fc.nat(20);
const count = fc.integer({ min: 1, max: 4 });
const [ordered, unordered] = [fc.record({ key: fc.constantFrom('x', 'y', 'z'), count }), fc.record({ count })];
const groupOf = (batch) => fc.array(batch, { minLength: 2, maxLength: 5 });
const incomplete = ordered.map((batch) => ({ ...batch, draft: { held: true } }));
const wanted = fc.array(
  fc.oneof(ordered, unordered, incomplete, groupOf(ordered), groupOf(ordered), groupOf(unordered)),
  {
    minLength: 1,
    maxLength: 3,
  },
);
const outcome = fc.constantFrom('deliver', 'partly', 'fail', 'hold', 'halve', 'die', 'slow');

const step = (name, weight, fields = {}) => ({
  weight,
  arbitrary: fc.record({ name: fc.constant(name), repeats: fc.boolean(), ...fields }),
});
const assign = step('assign', 3, { wanted });
const steps = fc.oneof(
  assign,
  step('claim', 6, { choice }),
  step('settle', 12, { choice, outcome, sent: fc.nat(2), after: fc.constantFrom('claim', 'yield', 'release') }),
  step('stale', 1, { choice }),
  step('mend', 3, { choice, action: fc.constantFrom('retried', 'skipped') }),
  step('discard', 1, { choice }),
  step('hurry', 1),
  step('purge', 1),
);

test('in any sequence of calls, order holds, jobs and counters match the work, and all of it ends and is purged', async () => {
  const sequences = fc.array(steps, { maxLength: 50, size: 'max' });
  const property = fc.asyncProperty(assign.arbitrary, sequences, async (first, rest) => {
    await clear();
    const scenario = new Scenario();
    for (const one of [first, ...rest]) {
      scenario.repeats = one.repeats;
      await scenario[one.name](one);
    }
    scenario.repeats = false;
    await scenario.finish();
  });
  await fc.assert(property, { seed: 2, numRuns: 20 });
});
