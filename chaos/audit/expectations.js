/** With these answers, an action may or may not have been done. */
const UNANSWERED = [0, 503];
const REMEDIES = ['retry', 'retry all', 'correct', 'discard', 'discard all', 'resend'];

/** What has to arrive and what must not, from what the senders sent and the operator asked for. */
class Expectations {
  /** By `n`, each `{ item, message }`. */
  sent = new Map();
  /** The `n` of items that a sender sent again, unasked. */
  resent = new Set();
  /** By `n`, the kind of action that was to end the item's dead letter, and the item as it was corrected. */
  remedies = new Map();
  corrections = new Map();
  /** These go by `<destination> <n>`. A replay is `{ least, most }`: without an answer, it may not have been made. */
  skipped = new Set();
  retriedWhileHeld = new Set();
  replays = new Map();

  constructor({ files, requests, actions }) {
    for (const message of [...files, ...requests]) {
      for (const item of message.items) {
        if (!message.resend) this.sent.set(item.n, { item, message });
        else if (message.source !== 'operator') this.resent.add(item.n);
      }
    }
    for (const action of actions) this.note(action);
  }

  note({ kind, status, letters = [], batches = [], corrections = [] }) {
    if (REMEDIES.includes(kind))
      for (const n of letters.flatMap(({ items }) => items)) this.remedies.set(n, kind.replace(' all', ''));
    for (const item of corrections) this.corrections.set(item.n, item);
    for (const { destination, state, items } of batches) {
      for (const key of items.map((n) => `${destination} ${n}`)) {
        if (kind.startsWith('skip')) this.skipped.add(key);
        else if (kind.startsWith('retry') && state === 'held') this.retriedWhileHeld.add(key);
        else if (kind === 'replay' && (status === 200 || UNANSWERED.includes(status))) {
          const { least = 0, most = 0 } = this.replays.get(key) ?? {};
          this.replays.set(key, { least: least + (status === 200), most: most + 1 });
        }
      }
    }
  }

  /** Whether an item has a reason to be a dead letter for this destination. */
  mayDie({ name, rejects }, { item, message }) {
    if (item.bad || message.broken || message.earlierNames) return true;
    return rejects?.[item.lane] === 422 || this.skipped.has(`${name} ${item.n}`);
  }

  /**
   * How often an item has to reach a destination that it goes to, as `{ least, most }`, and as which of `versions`.
   * `never` is `[promise, text]` for one that must not. One that `wasDead` has given up its place in the order.
   */
  of(destination, entry) {
    const { item, message } = entry;
    const remedy = this.remedies.has(item.n) && this.mayDie(destination, entry) && this.remedies.get(item.n);
    const { least = 0, most = 0 } = (this.replays.size > 0 && this.replays.get(`${destination.name} ${item.n}`)) || {};
    const once = { least: 1 + least, most: 1 + most, versions: [item], wasDead: Boolean(remedy) };
    const never = (promise, text) => ({ least: 0, most: 0, never: [promise, text] });
    // A sender's repeat brings a dead item back as it was, unless it came before the item died.
    const isResent = this.resent.has(item.n);
    if (remedy === 'correct') return { ...once, versions: [this.corrections.get(item.n), ...(isResent ? [item] : [])] };
    if (message.broken) return never(4, 'from a broken envelope');
    if (message.cancelled) return never(2, 'cancelled, yet sent');
    if (item.bad) return never(3, 'bad, yet delivered');
    if (remedy === 'discard') return isResent ? { ...once, least: 0 } : never(2, 'discarded, yet delivered');
    return item.lane === 'refused' && destination.rejects ? never(2, 'refused, yet delivered') : once;
  }

  /** How many dead letters a message leaves at the end. */
  deadOf({ broken, resend, items }) {
    const isLeft = ({ n }) => !['correct', 'discard'].includes(this.remedies.get(n));
    if (resend) return 0;
    if (broken) return Number(isLeft(items[0]));
    return items.filter((item) => (item.bad || item.lane === 'refused') && isLeft(item)).length;
  }
}

module.exports = { Expectations, UNANSWERED };
