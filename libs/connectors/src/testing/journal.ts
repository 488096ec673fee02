export function delivery(id, body = `body of ${id}`, { attempt = 1, ...names } = {}) {
  const defaults = {
    route: 'r',
    destination: 'd',
    key: 'k',
    seq: '1',
    time: 't',
    timeMs: 0,
    ext: 'txt',
    source: 's',
    path: 'p',
    filename: 'f',
  };
  return {
    id,
    key: 'k',
    count: 1,
    attempt,
    names: { ...defaults, id, ...names },
    contentType: 'text/plain',
    body: typeof body === 'string' ? Buffer.from(body) : body,
  };
}

/** The `Journal` contract in memory, with the delivery service's part of it in `send`. */
export class MemoryJournal {
  records = new Map();
  writes = 0;

  load = async (ids) => ids.map((id) => structuredClone(this.records.get(id)));

  record = async (entries) => {
    if (entries.length > 0) this.writes++;
    for (const { deliveryId, record } of entries) {
      if (record) this.records.set(deliveryId, structuredClone(record));
      else this.records.delete(deliveryId);
    }
    return true;
  };

  needs = async (witnesses) => {
    const renaming = [...this.records.values()].filter(({ state }) => state === 'renaming');
    return witnesses.map((name) => renaming.some(({ witness }) => witness === name));
  };

  /** As one worker has it, until `fence` is called. */
  leased() {
    let isFenced = false;
    return { ...this, record: async (entries) => !isFenced && this.record(entries), fence: () => (isFenced = true) };
  }

  sending(overrides = {}) {
    const { signal } = new AbortController();
    return { journal: this, isFirst: false, retriedMs: 0, mayGoOn: () => true, onSent() {}, signal, ...overrides };
  }

  async send(sender, deliveries, overrides = {}) {
    const outcomes = await sender.send(deliveries, this.sending(overrides));
    outcomes.forEach(({ kind }, index) => kind === 'delivered' && this.records.delete(deliveries[index].id));
    return outcomes;
  }
}

/** The `DestinationRecords` contract in memory. Senders that get the same one belong to one installation. */
export function memoryRecords(projectFolder = '/') {
  const [uses, queues, fingerprints, stagings] = [new Map(), new Map(), new Set(), new Set<string>()];
  const queueOf = ({ key, fingerprint }) => {
    fingerprints.add(fingerprint);
    return queues.get(key) ?? queues.set(key, new Set()).get(key);
  };
  return {
    projectFolder,
    useOf: ({ path }) => ({ load: async () => uses.get(path), save: async (use) => void uses.set(path, use) }),
    names: {
      reserve: async (entries) =>
        entries.map((entry) => {
          const queue = [...queueOf(entry).add(entry.holder)];
          return queue.slice(0, queue.indexOf(entry.holder));
        }),
      release: async (entries) => entries.forEach((entry) => queueOf(entry).delete(entry.holder)),
      remembers: async (fingerprint) => fingerprints.has(fingerprint),
    },
    async stagingPlaces(present) {
      if (present) stagings.add(JSON.stringify(present));
      return [...stagings].map((text) => JSON.parse(text));
    },
  };
}
