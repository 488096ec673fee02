const { bodyOf, itemAsJson } = require('../bodies');
const { send } = require('../senders');

/** A message up to this size is at hand, to be given by mistake for one of its rows. */
const SMALL_MESSAGE = 60;
const MENDED_LANES = { refused: 'call', unknown: 'order', invalid: 'order', disputed: 'order' };

const corrected = ({ bad, lane, ...item }) => ({ ...item, lane: MENDED_LANES[lane] ?? lane, code: 'corrected' });

/**
 * What the operator does with dead letters. An item gets one remedy, which is applied again whenever the item is listed as
 * dead. So the outcome is known even if an answer is lost, or a frozen gateway carries out a request late.
 */
class Letters {
  /** By the `n` of a letter's first item. */
  remedies = new Map();
  /** By a letter's id, `{ message, items }`. */
  contents = new Map();
  /** By a letter's id, whether it stays as it is, unless an action on all takes it. */
  isLeft = new Map();
  resends = 0;

  constructor(trial, record, desk, random) {
    Object.assign(this, { trial, record, desk, random });
  }

  /** Adds the `message` and `items` that a letter stands for to it. Gives false if they cannot be seen now. */
  async identify(letter, route) {
    if (!this.contents.has(letter.id)) {
      const isWhole = !/\.\d+$/.test(letter.id);
      const isNamed = (file) => [file.name, ...(file.earlierNames ?? [])].includes(letter.message.name);
      const [first] =
        isWhole && route.habits
          ? this.record.files.flatMap((file) => (file.route === route.name && isNamed(file) ? { message: file } : []))
          : ((await this.desk.contentOf(letter.id)) ?? []);
      if (!first) return false;
      this.contents.set(letter.id, { message: first.message, items: isWhole ? first.message.items : [first.item] });
    }
    return Object.assign(letter, this.contents.get(letter.id));
  }

  /** An order is never left dead, and a file that the partner's server has lost can only be sent again. */
  choicesFor({ items, unretryable }, route) {
    if (route.dedupe) return [...(unretryable ? [] : ['retry', 'retry']), 'correct', 'discard', 'resend'];
    return route.habits && (items.length > 1 || !items[0].bad) ? ['resend'] : ['correct', 'correct', 'discard'];
  }

  act(kind, { route, name }, letters, path, body, more) {
    const concerned = letters.map(({ id, items, error }) => ({ id, error, items: items.map(({ n }) => n) }));
    return this.desk.act({ kind, route: route.name, letters: concerned, ...more }, `routes/${name}/dead/${path}`, body);
  }

  correct(kind, where, letter, content, more) {
    return this.act(kind, where, [letter], `${letter.id}/correct`, { base64: content.toString('base64') }, more);
  }

  contentFor({ form }, { format }, items) {
    return form === 'message' ? bodyOf({ items }, format) : Buffer.from(itemAsJson(items[0]));
  }

  async apply(remedy, where, letter) {
    const { trial, record, random } = this;
    const ids = { ids: [letter.id] };
    if (remedy === 'discard') return this.act('discard', where, [letter], 'discard', ids);
    if (remedy === 'correct') {
      const corrections = letter.items.map(corrected);
      return this.correct('correct', where, letter, this.contentFor(letter, where.route, corrections), { corrections });
    }
    trial.receiver.rejections.mend(letter.items);
    if (remedy === 'retry') return this.act('retry', where, [letter], 'retry', ids);

    const isFirst = !record.actions.some(({ kind, letters }) => kind === 'resend' && letters[0].id === letter.id);
    await this.act('resend', where, [letter], 'discard', ids);
    if (where.route.mailbox) return isFirst && trial.writers.writeAgain(letter.message);
    const request = { route: where.route.name, source: 'operator', items: letter.items, resend: `${++this.resends}b` };
    record.requests.push(request);
    await send(request, trial, { random });
  }

  /** Something that cannot help: the letter has to stay dead, and nothing may arrive. */
  blunder(where, letter) {
    const { route } = where;
    const { message, items, form, unretryable } = letter;
    const [item] = items;
    if (route.dedupe || !(item.bad || message.broken || item.lane === 'refused')) return undefined;
    const hasNeighbours = form === 'message' && !message.broken && message.items.some(({ bad }) => !bad);
    const correct = (kind, content) => () => this.correct(kind, where, letter, content);
    const mended = () => bodyOf({ items: message.items.map(({ bad, ...rest }) => rest) }, route.format);
    return this.random.pick(
      [
        !unretryable && (() => this.act('retry in vain', where, [letter], 'retry', { ids: [letter.id] })),
        form === 'message' && correct('correct to nothing', bodyOf({ items: [] }, route.format)),
        !message.broken && correct('correct in vain', this.contentFor(letter, route, items)),
        hasNeighbours && message.items.length <= SMALL_MESSAGE && correct('correct with the whole message', mended()),
      ].filter(Boolean),
    )?.();
  }

  /** Retries or discards all letters of one cause, as they were listed, unless one of them has another remedy. */
  async actOnAll(where, { entries, asOf }) {
    const { cause } = this.random.pick(entries);
    const letters = entries.filter((letter) => letter.cause === cause);
    const remedy = where.route.dedupe ? this.random.pick(['retry', 'discard']) : 'discard';
    for (const letter of letters) {
      if (!(await this.identify(letter, where.route))) return;
      const chosen = this.remedies.get(letter.items[0].n);
      if (!(chosen ? [chosen] : this.choicesFor(letter, where.route)).includes(remedy)) return;
    }
    for (const { items } of letters) {
      this.remedies.set(items[0].n, remedy);
      if (remedy === 'retry') this.trial.receiver.rejections.mend(items);
    }
    for (const { id } of letters) this.isLeft.set(id, false);
    await this.desk.confirm();
    await this.act(`${remedy} all`, where, letters, remedy, { all: true, cause, asOf });
  }

  async handle(where, letter, isCalm) {
    const { random } = this;
    if (!(await this.identify(letter, where.route))) return;
    const { n } = letter.items[0];
    if (!this.remedies.has(n)) {
      if (!isCalm && random.chance(0.5)) return this.blunder(where, letter);
      this.remedies.set(n, random.pick(this.choicesFor(letter, where.route)));
    }
    await this.apply(this.remedies.get(n), where, letter);
  }

  /** One look at the letters of `route`, which has the name `name` there. Gives whether none needs the operator. */
  async attend(where, isCalm) {
    const { route, name } = where;
    const page = await this.desk.get(`routes/${name}/dead?limit=1000`);
    if (!page) return false;
    for (const { id } of page.entries)
      if (!this.isLeft.has(id)) this.isLeft.set(id, !route.dedupe && !route.habits && this.random.chance(0.5));
    const due = page.entries.filter(({ id }) => !this.isLeft.get(id));
    const knowsAll = page.total === page.entries.length;
    if (!isCalm && knowsAll && due.length > 0 && this.random.chance(0.15)) await this.actOnAll(where, page);
    else await Promise.all(due.map((letter) => this.handle(where, letter, isCalm)));
    return due.length === 0;
  }
}

module.exports = { Letters };
