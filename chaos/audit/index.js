// The auditor reads a seed's record and nothing else. It shares no code with the product.
const { named, namesOf } = require('../setup');
const { auditTrade } = require('./acknowledgements');
const { auditActions } = require('./actions');
const { auditCaps } = require('./caps');
const { parsed, same } = require('./content');
const { auditDeliveries } = require('./deliveries');
const { Expectations } = require('./expectations');
const { auditMailbox } = require('./mailboxes');
const { auditReloads, wasDropped } = require('./reloads');

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** A route that is renamed is unknown to some gateways meanwhile, and its `Idempotency-Key`s start afresh. */
function auditAnswers({ source, items, answers = [], cancelled }, route, report) {
  const request = `the request of ${source} with item ${items[0].n}`;
  const accepted = answers.filter(({ status }) => status === (route.reply ? 200 : 202));
  const known = [0, 200, 202, 429, 503, 504, ...(route.changed?.name ? [404] : [])];
  if (accepted.length === 0 && !cancelled) report(1, `not accepted: ${request}: ${JSON.stringify(answers.at(-1))}`);
  if (accepted.some(({ to, body }) => body !== accepted.find((first) => first.to === to).body))
    report(1, `answered in two ways: ${request}`);
  for (const { status, body } of answers.filter(wasDropped)) report(1, `dropped: ${request}: ${status} ${body}`);
  for (const { status, retryAfter, body } of answers) {
    if (status === 429 && !(retryAfter >= 1)) report(7, `429 without Retry-After: ${request}`);
    if (!known.includes(status)) report(1, `answered with ${status}: ${request}: ${body}`);
    if (status === 200 && !same(items[0], parsed(body))) report(8, `wrong reply: ${request} got ${body}`);
  }
}

/** What was not delivered has to be dead, and nothing else may be. A renamed part is counted under both of its names. */
function auditCounters({ plan, files, requests, status }, expectations, arrivedAt, expect) {
  for (const route of plan.setup.routes) {
    const messages = [...files, ...requests].filter((message) => message.route === route.name);
    const dead = status.flatMap(({ name, dead }) => (namesOf(route).includes(name) ? dead : []));
    expect(`dead letters in ${route.name}`, sum(dead), sum(messages.map((message) => expectations.deadOf(message))));
  }
  for (const destination of plan.setup.destinations) {
    if (named(plan.setup.routes, destination.route).temporary) continue;
    const figures = status.flatMap(({ destinations }) => namesOf(destination).flatMap((to) => destinations[to] ?? []));
    const { name } = destination;
    expect(`items delivered to ${name}`, sum(figures.map(({ delivered }) => delivered)), arrivedAt[name]);
    expect(`items held at ${name}`, sum(figures.map(({ held }) => held)), 0);
  }
}

/** All interchanges are between one sender and one receiver. */
function auditControlNumbers(controls, report) {
  const first = new Map();
  for (const { control, id } of controls) {
    if (first.has(control)) report(2, `control number used twice: ${control} in ${id}, and in ${first.get(control)}`);
    else first.set(control, id);
  }
}

/** Gives the violations, each a line of text, and the number of good items that were sent and looked for. */
function audit(record) {
  const { setup } = record.plan;
  const violations = new Set(record.troubles);
  const report = (promise, text) => violations.add(`promise ${promise}, ${text}`);
  const expect = (what, found, wanted) => found === wanted || report(2, `miscounted: ${found} ${what}, not ${wanted}`);
  const expectations = new Expectations(record);
  const [arrivedAt, controls] = [{}, []];
  for (const destination of setup.destinations) {
    const deliveries = record.deliveries.filter((delivery) => delivery.destination === destination.name);
    const found = auditDeliveries(destination, deliveries, expectations, report);
    arrivedAt[destination.name] = found.arrived;
    controls.push(...found.controls);
    auditCaps(destination, deliveries, record.faults, report);
  }
  auditControlNumbers(controls, report);
  if (record.mostInFlight > setup.ceiling) report(7, `over the ceiling: ${record.mostInFlight} files in flight`);
  for (const request of record.requests) auditAnswers(request, named(setup.routes, request.route), report);
  for (const route of setup.routes) {
    const [files, found] = [record.files, record.found].map((all) => all.filter((file) => file.route === route.name));
    auditMailbox(route, files, found, report);
  }
  auditActions(record.actions, setup, expectations, report);
  auditCounters(record, expectations, arrivedAt, expect);
  for (const trade of setup.trades) auditControlNumbers(auditTrade(trade, record, report, expect), report);
  const posted = [...record.interchanges, ...record.invoices, ...record.answers].filter(({ byFile }) => !byFile);
  for (const request of posted) auditAnswers(request, {}, report);
  auditReloads(record.faults, report);
  const isGood = ({ item, message }) => !item.bad && !message.broken && !message.cancelled;
  return { violations: [...violations], items: [...expectations.sent.values()].filter(isGood).length };
}

module.exports = { audit };
