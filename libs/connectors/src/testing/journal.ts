export function parcel(id, body = `body of ${id}`, { attempt = 1, ...names } = {}) {
  const defaults = {
    route: 'r',
    destination: 'd',
    key: 'k',
    seq: '1',
    time: 't',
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
    gzipped: false,
    body: typeof body === 'string' ? Buffer.from(body) : body,
  };
}

/** The `Journal` contract in memory, with the delivery service's part of it in `send`. */
export class MemoryJournal {
  records = new Map();
  owners = new Map();
  writes = 0;

  load = async (ids) => ids.map((id) => this.records.get(id));

  record = async (entries) => {
    this.writes++;
    return entries.map(({ parcelId, staged }) => {
      this.forget(parcelId);
      this.records.set(parcelId, staged);
      if (!this.owners.has(staged.name)) this.owners.set(staged.name, parcelId);
      return this.owners.get(staged.name) === parcelId;
    });
  };

  forget(id) {
    const name = this.records.get(id)?.name;
    if (this.owners.get(name) === id) this.owners.delete(name);
    this.records.delete(id);
  }

  sending(overrides = {}) {
    return { journal: this, mayGoOn: () => true, onSent() {}, signal: new AbortController().signal, ...overrides };
  }

  async send(sender, parcels, overrides = {}) {
    const outcomes = await sender.send(parcels, this.sending(overrides));
    outcomes.forEach(({ kind }, index) => kind === 'delivered' && this.forget(parcels[index].id));
    return outcomes;
  }
}
