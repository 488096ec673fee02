const { setTimeout: sleep } = require('node:timers/promises');
const { constants, gunzipSync } = require('node:zlib');

const TIMEOUT_MS = 3000;
const AMOUNTS = /\d{18}\.\d{10}/g;

/** The operator's way to the API, through any gateway that is awake. Every action is added to `actions`. */
class Desk {
  constructor({ fleet }, { files, requests, actions }, random) {
    Object.assign(this, { fleet, actions, random, byAmount: new Map() });
    for (const message of [...files, ...requests].filter(({ resend }) => !resend))
      for (const item of message.items) this.byAmount.set(item.amount, { item, message });
  }

  /** Gives `{ status, bytes }`, with status 0 if no answer came. */
  async call(path, options) {
    try {
      const url = `${this.random.pick(this.fleet.gateways(this.fleet.awake()))}/api/${path}`;
      const response = await fetch(url, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
      return { status: response.status, bytes: Buffer.from(await response.arrayBuffer()) };
    } catch {
      return { status: 0 };
    }
  }

  /** Gives nothing unless the answer is a 200. */
  async get(path) {
    const { status, bytes } = await this.call(path);
    return status === 200 ? JSON.parse(bytes) : undefined;
  }

  /** What a dead letter or batch holds, as `{ item, message }` of the senders. Gives nothing if it cannot be seen. */
  async contentOf(id) {
    const { status, bytes } = await this.call(`content/${id}/download`);
    if (status !== 200) return undefined;
    const plain = bytes[0] === 0x1f ? gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH }) : bytes;
    const found = (plain.toString().match(AMOUNTS) ?? []).flatMap((amount) => this.byAmount.get(amount) ?? []);
    return found.length > 0 ? found : undefined;
  }

  /** The time that it takes to confirm an action on all, in which more may arrive. */
  confirm() {
    return sleep(this.random.between(100, 800));
  }

  /** Asks once. `action` says what is meant, for the auditor. With a status of 0 or 503, it may have been done. */
  async act(action, path, body) {
    const entry = { ...action, path, atMs: performance.now() };
    this.actions.push(entry);
    const { status, bytes } = await this.call(path, { method: 'POST', body: body && JSON.stringify(body) });
    return Object.assign(entry, { status, answer: bytes && JSON.parse(bytes) });
  }
}

module.exports = { Desk };
