// The auditor reads a seed's record and nothing else. It shares no code with the product.
const { auditCaps } = require('./audit-caps');

/** The items of an NDJSON text. `amount` is read as text, since a double cannot hold it. */
function itemsOf(body) {
  if (!body.endsWith('\n')) throw new Error('its last line is cut');
  const lines = body.replace(/"amount":([^",}]+)/g, '"amount":"$1"').split('\n');
  return lines.slice(0, -1).map((line) => JSON.parse(line));
}

/** CSV and XML have only text, so values are compared as text. */
function same(sent, got) {
  const names = Object.keys(sent);
  return names.length === Object.keys(got).length && names.every((name) => String(sent[name]) === String(got[name]));
}

const goesTo = ({ lanes }, item) => !lanes || lanes.includes(item.lane);
const refusedBy = ({ kind }, item) => kind === 'http' && item.lane === 'refused';

/** The first delivery under each id that the receiver took. Any other under that id has to be the same call again. */
function withoutRepeats({ name, kind }, deliveries, report) {
  const [bodies, taken] = [new Map(), new Map()];
  for (const delivery of deliveries) {
    const { id, body } = delivery;
    if (!bodies.has(id)) bodies.set(id, body);
    else if (kind === 'folder') report(6, `repeated: ${name} got the file ${id} twice`);
    else if (bodies.get(id) !== body) report(2, `changed: ${name} got other bytes under the key ${id}`);
    if (delivery.taken && !taken.has(id)) taken.set(id, delivery);
  }
  return taken.values();
}

function auditDestination(destination, deliveries, sent, report) {
  const { name, route, count = 1, reply } = destination;
  const [arrived, latest] = [new Map(), new Map()];
  for (const { id, body } of withoutRepeats(destination, deliveries, report)) {
    let items = [];
    try {
      items = itemsOf(body);
    } catch (error) {
      report(6, `not whole: ${id} at ${name}: ${error.message}`);
    }
    if (items.length > count) report(7, `too large: ${id} at ${name} has ${items.length} items`);
    if (!reply && items.some(({ key }) => key !== items[0].key)) report(5, `mixed: ${id} at ${name} has several keys`);
    for (const got of items) {
      const { item, message } = sent.get(Number(got.n)) ?? {};
      const where = () => `item ${got.n} in ${id} at ${name}`;
      if (message?.route !== route || !goesTo(destination, item)) report(2, `stray: ${where()}`);
      else if (message.broken) report(4, `from a broken envelope: ${where()}`);
      else if (message.cancelled) report(2, `cancelled, yet sent: ${where()}`);
      else if (item.bad) report(3, `bad, yet delivered: ${where()}`);
      else if (arrived.has(item.n)) report(6, `repeated: ${where()}, and before in ${arrived.get(item.n)}`);
      else {
        arrived.set(item.n, id);
        if (!same(item, got)) report(8, `altered: ${where()} is ${JSON.stringify(got)}, not ${JSON.stringify(item)}`);
        const line = `${message.source} ${item.key}`;
        if (!reply && latest.get(line) > item.n) report(5, `out of order: ${where()} follows ${latest.get(line)}`);
        latest.set(line, item.n);
      }
    }
  }
  for (const { item, message } of sent.values()) {
    if (message.route !== route || message.broken || message.cancelled || item.bad || arrived.has(item.n)) continue;
    if (goesTo(destination, item) && !refusedBy(destination, item)) {
      report(1, `lost: item ${item.n} of ${message.source} never reached ${name}`);
    }
  }
  return arrived.size;
}

function auditAnswers({ source, route, items, answers = [], cancelled }, report) {
  const request = `the request of ${source} with item ${items[0].n}`;
  const accepted = answers.filter(({ status }) => status === (route === 'prices' ? 200 : 202));
  if (accepted.length === 0 && !cancelled) report(1, `not accepted: ${request}: ${JSON.stringify(answers.at(-1))}`);
  if (accepted.some(({ body }) => body !== accepted[0].body)) report(1, `answered in two ways: ${request}`);
  for (const { status, retryAfter, body } of answers) {
    if (status === 429 && !(retryAfter >= 1)) report(7, `429 without Retry-After: ${request}`);
    if (![0, 200, 202, 429, 503, 504].includes(status)) report(1, `answered with ${status}: ${request}: ${body}`);
    if (status === 200 && !same(items[0], itemsOf(`${body}\n`)[0])) report(8, `wrong reply: ${request} got ${body}`);
  }
}

/** What was not delivered has to be dead, and nothing else may be. */
function auditOutcomes({ files, requests, routes, archived, unreadable }, deliveredTo, report) {
  const expect = (what, found, wanted) => found === wanted || report(2, `miscounted: ${found} ${what}, not ${wanted}`);
  for (const { name, dead, destinations } of routes) {
    const deaths = [...files, ...requests]
      .filter(({ route }) => route === name)
      .map(({ broken, items }) => (broken ? 1 : items.filter(({ bad, lane }) => bad || lane === 'refused').length));
    expect(
      `dead letters in ${name}`,
      dead,
      deaths.reduce((sum, count) => sum + count, 0),
    );
    for (const [to, { delivered, held }] of Object.entries(destinations)) {
      expect(`items delivered to ${to}`, delivered, deliveredTo[to]);
      expect(`items held at ${to}`, held, 0);
    }
  }
  expect('files archived', archived, files.filter(({ broken }) => !broken).length);
  expect('files set aside as unreadable', unreadable, files.filter(({ broken }) => broken).length);
}

/** Gives the violations, each a line of text, and the number of good items that were sent and looked for. */
function audit(record) {
  const violations = [...record.troubles];
  const report = (promise, text) => violations.push(`promise ${promise}, ${text}`);
  const sent = new Map();
  let items = 0;
  for (const message of [...record.files, ...record.requests]) {
    for (const item of message.items) sent.set(item.n, { item, message });
    if (!message.broken && !message.cancelled) items += message.items.filter(({ bad }) => !bad).length;
  }
  const deliveredTo = {};
  for (const destination of record.destinations) {
    const deliveries = record.deliveries.filter((delivery) => delivery.destination === destination.name);
    deliveredTo[destination.name] = auditDestination(destination, deliveries, sent, report);
    auditCaps(destination, deliveries, record.faults, report);
  }
  if (record.mostInFlight > record.ceiling) report(7, `over the ceiling: ${record.mostInFlight} files in flight`);
  for (const request of record.requests) auditAnswers(request, report);
  auditOutcomes(record, deliveredTo, report);
  return { violations, items };
}

module.exports = { audit };
