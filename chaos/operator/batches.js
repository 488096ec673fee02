const { named } = require('../setup');

/** What the operator does with held, failing and delivered batches. */
class Batches {
  /** By a batch's id, its items. */
  contents = new Map();
  /** The ids of batches that are skipped whenever they are listed, since the receiver will never take them. */
  givenUp = new Set();

  constructor({ plan, receiver }, desk, random) {
    Object.assign(this, { destinations: plan.setup.destinations, rejections: receiver.rejections, desk, random });
  }

  /** Adds a batch's `items` to it, and as `rejected` those that its receiver does not take now. Gives false if it cannot. */
  async identify(batch) {
    const items = this.contents.get(batch.id) ?? (await this.desk.contentOf(batch.id))?.map(({ item }) => item);
    if (!items) return false;
    this.contents.set(batch.id, items);
    const { name, rejects } = named(this.destinations, batch.destination);
    const { calls, mended } = this.rejections;
    const isRejected = ({ n, lane }) =>
      rejects?.[lane] && !mended.has(n) && calls.some((call) => call.destination === name && call.items.includes(n));
    return Object.assign(batch, { items, rejected: items.filter(isRejected) });
  }

  act(kind, batches, path, body) {
    const concerned = batches.map(({ id, destination, state, cause, items = [] }) => ({
      id,
      destination: named(this.destinations, destination).name,
      state,
      cause,
      items: items.map(({ n }) => n),
    }));
    const { route } = named(this.destinations, batches[0].destination);
    return this.desk.act({ kind, route, batches: concerned }, path, body);
  }

  /** Only a batch that the receiver has rejected for its items is skipped, so none that is skipped has arrived. */
  maySkip({ id, cause, rejected, each, count }) {
    return this.givenUp.has(id) || (rejected.length > 0 && /\b(404|422)\b/.test(cause) && !(each && count > 1));
  }

  giveUp({ id, rejected }) {
    this.givenUp.add(id);
    this.rejections.giveUp(rejected);
  }

  async handle(batch, isCalm) {
    const { random, rejections } = this;
    const { id, state } = batch;
    if (this.maySkip(batch) && (this.givenUp.has(id) || random.chance(0.35))) {
      this.giveUp(batch);
      return this.act(`skip ${state === 'held' ? 'held' : 'failing'}`, [batch], `batches/${id}/skip`);
    }
    if (isCalm || random.chance(0.7)) rejections.mend(batch.rejected);
    return this.act(`retry ${state === 'held' ? 'held' : 'failing'}`, [batch], `batches/${id}/retry`);
  }

  async actOnAllHeld(name, held, asOf) {
    const skips = held.every((batch) => this.maySkip(batch)) && this.random.chance(0.5);
    for (const batch of held) {
      if (skips) this.giveUp(batch);
      else this.rejections.mend(batch.rejected);
    }
    await this.desk.confirm();
    const action = skips ? 'skip' : 'retry';
    await this.act(`${action} all held`, held, `routes/${name}/held/${action}`, { asOf });
  }

  /** One look at the held and failing batches of the route that has this name. */
  async attend(name, isCalm) {
    const list = (state) => this.desk.get(`routes/${name}/batches?state=${state}&limit=1000`);
    const [held, pending] = await Promise.all([list('held'), list('pending')]);
    const due = [...(held?.entries ?? []), ...(pending?.entries ?? []).filter(({ failing }) => failing)];
    const known = (await Promise.all(due.map((batch) => this.identify(batch)))).filter(Boolean);
    const knowsAll = known.length === due.length && held?.total === held?.entries.length;
    if (knowsAll && held?.entries.length > 0 && this.random.chance(0.25))
      await this.actOnAllHeld(name, held.entries, held.asOf);
    else await Promise.all(known.map((batch) => this.handle(batch, isCalm)));
  }

  /** Replays one of the latest batches, and by preference one in which items died. */
  async replay(name) {
    const listed = (await this.desk.get(`routes/${name}/batches?state=delivered&limit=30`))?.entries ?? [];
    const entries = listed.filter(({ state }) => state === 'delivered');
    const batch = this.random.pick(entries.filter(({ dead }) => dead)) ?? this.random.pick(entries);
    if (!batch || !(await this.identify(batch))) return;
    // The receiver says which items of a run it refused. Where it knows the run under another id, it cannot.
    const calls = this.rejections.calls.filter(({ id, status }) => id.startsWith(`${batch.id}i`) && status === 422);
    const items = batch.items.filter(({ n }) => !calls.some((call) => call.items.includes(n)));
    if (items.length === batch.count - (batch.dead ?? 0))
      await this.act('replay', [{ ...batch, items }], `batches/${batch.id}/replay`);
  }
}

module.exports = { Batches };
