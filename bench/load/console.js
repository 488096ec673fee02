// Asks what the console's pages ask, and keeps the slowest answer of each kind.
const assert = require('node:assert/strict');
const { stopwatch } = require('../usage');

const ROUTE = '/api/routes/orders';
const STATES = ['dead', 'held', 'pending', 'delivered', 'dropped'];

class ConsoleVisit {
  slowestMs = {};

  constructor(product) {
    this.gateway = product.gateway;
  }

  async get(kind, path, query = {}) {
    const url = `${path}?${new URLSearchParams(query)}`;
    const elapsed = stopwatch();
    const { status, body } = await this.gateway.call(url);
    this.slowestMs[kind] = Math.max(this.slowestMs[kind] ?? 0, elapsed() * 1000);
    assert.equal(status, 200, `${url}: ${JSON.stringify(body)}`);
    return body;
  }

  /** Gives the first. */
  async twoPages(kind, path, query = {}) {
    const page = await this.get(kind, path, query);
    if (page.next) await this.get(kind, path, { ...query, next: page.next });
    return page;
  }

  trace(kind, id) {
    return this.twoPages(`trace of ${kind}`, `/api/trace/${id}`);
  }

  /** Gives the first hit, and fails if there is none. */
  async find(kind, q) {
    const [hit] = (await this.twoPages(`search by ${kind}`, '/api/search', { q })).entries;
    assert.ok(hit, `The search for ${q} found nothing`);
    return hit;
  }

  messages(kind, filter) {
    return this.twoPages(kind, `${ROUTE}/messages`, filter);
  }

  async overview() {
    await this.get('overview', '/api/overview');
    for (const path of ['/api/routes', ROUTE, '/api/processes']) await this.get('status', path);
    for (const from of ['1h', '2d', '90d']) await this.get('history', `${ROUTE}/history`, { from });
    for (const query of [{}, { route: 'orders' }]) await this.twoPages('events', '/api/events', query);
  }

  async batches() {
    for (const state of ['open', 'pending', 'held']) await this.twoPages('batches', `${ROUTE}/batches`, { state });
    const delivered = (filter) => this.twoPages('batches', `${ROUTE}/batches`, { state: 'delivered', ...filter });
    const [batch] = (await delivered()).entries;
    for (const filter of [{ destination: 'out' }, { from: '1h', to: batch.sealedAt }, { to: '1h' }])
      await delivered(filter);
    await this.get('content', `/api/content/${batch.id}`);
    await this.trace('a batch', batch.id);
    await this.find('name', batch.name);
    await this.find('name', `${batch.name.slice(0, 3)}*`);
  }

  async deadLetters() {
    const [letter] = (await this.twoPages('dead letters', `${ROUTE}/dead`)).entries;
    for (const { cause } of (await this.get('dead letters', `${ROUTE}/dead/causes`)).entries)
      await this.twoPages('dead letters', `${ROUTE}/dead`, { cause });
    await this.get('dead letters', `${ROUTE}/dead/${letter.id}`);
    await this.message((await this.trace('an item', letter.id)).messages[0]);
  }

  /** `rare` is a state, and the one message that has it. It has to be on the first page. */
  async messageList(rare) {
    const { entries } = await this.messages('messages');
    const { source, name, receivedAt } = entries.at(-1);
    for (const filter of [{ source }, { source: 'none' }, { name }, { name: 'order*' }, { from: '1h', to: receivedAt }])
      await this.messages('messages by source, name or time', filter);
    for (const state of STATES) {
      const page = await this.messages('messages by state', { state });
      if (rare[state])
        assert.ok(
          page.entries.some(({ id }) => id === rare[state]),
          `${rare[state]} is not ${state}`,
        );
    }
  }

  async message(id) {
    await this.trace('a message', id);
    await this.get('message', `/api/messages/${id}`);
    await this.get('message', `/api/messages/${id}/original`);
    await this.twoPages("message's items", `/api/messages/${id}/items`);
  }

  async item(id) {
    const { bulks, batches } = await this.trace('an item', id);
    await this.trace('a bulk', bulks[0]);
    await this.trace('a batch', batches[0]);
    await this.find('id', id);
  }

  async searches() {
    for (const q of ['orders', 'idle']) await this.find('route', q);
    assert.deepEqual((await this.get('search that finds nothing', '/api/search', { q: 'absent' })).entries, []);
  }
}

module.exports = { ConsoleVisit };
