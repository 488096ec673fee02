const { asChanged } = require('../setup');
const { contentOf, same } = require('./content');

const goesTo = ({ route, lanes }, { item, message }) =>
  message.route === route && (!lanes || lanes.includes(item.lane));

/** With `staging: none`, a receiver may get the start of a file before or after all of it. */
function withoutParts(deliveries) {
  const isPart = ({ id, body }) =>
    deliveries.some((other) => other.id === id && other.body.length > body.length && other.body.startsWith(body));
  return deliveries.filter((delivery) => !isPart(delivery));
}

/**
 * The first delivery under each id that the receiver took. Any other under that id has to be the same again. A file may
 * come again only with `staging: none`, or if the operator retried it when its outcome was unknown.
 */
function withoutRepeats(destination, all, expectations, report) {
  const { name, kind } = destination;
  const isUnstaged = asChanged(destination).staging === 'none';
  const wasRetried = ({ body }) => expectations.retriedWhileHeld.has(`${name} ${/"n":"?(\d+)/.exec(body)?.[1]}`);
  const [bodies, taken] = [new Map(), new Map()];
  for (const delivery of isUnstaged ? withoutParts(all) : all) {
    const { id, body } = delivery;
    if (kind === 'sftp' && id.startsWith('.')) {
      if (body !== '') report(6, `under a hidden name: ${name} got content as ${id}`);
      continue;
    }
    if (!bodies.has(id)) bodies.set(id, body);
    else if (kind !== 'http' && !isUnstaged && !wasRetried(delivery))
      report(6, `repeated: ${name} got the file ${id} twice`);
    else if (bodies.get(id) !== body) report(2, `changed: ${name} got other bytes under the key ${id}`);
    if (delivery.taken && !taken.has(id)) taken.set(id, delivery);
  }
  return taken.values();
}

/** A batch has one key, and keeps to either configuration: to the second if it has an item that was sent after the change. */
function auditBatch(destination, { id, folder }, { format, items, revision }, { sent }, report) {
  const { name, reply } = destination;
  const changed = asChanged(destination);
  const isLate = items.some(({ n }) => sent.get(Number(n))?.message.afterChange);
  const count = Math.max(changed.count ?? 1, isLate ? 1 : (destination.count ?? 1));
  if (items.length > count) report(7, `too large: ${id} at ${name} has ${items.length} items`);
  if (!reply && items.some(({ key }) => key !== items[0].key)) report(5, `mixed: ${id} at ${name} has several keys`);
  if (isLate && (folder !== changed.folder || format !== (changed.format ?? 'ndjson')))
    report(2, `old settings: ${id} at ${name} came as ${format} in ${folder} after the change`);
  if (items.some(({ n }) => sent.get(Number(n))?.message.revision > revision))
    report(2, `old settings: ${id} at ${name} has the layout of revision ${revision} after a reload`);
}

/** Gives the number of items that arrived, replays included, and the control number of each interchange. */
function auditDeliveries(destination, deliveries, expectations, report) {
  const { name, reply } = destination;
  const [arrivals, latest, controls] = [new Map(), new Map(), []];
  let arrived = 0;
  for (const delivery of withoutRepeats(destination, deliveries, expectations, report)) {
    const { id } = delivery;
    let content;
    try {
      content = contentOf(delivery, destination);
    } catch (error) {
      report(6, `not whole: ${id} at ${name}: ${error.message}`);
      continue;
    }
    auditBatch(destination, delivery, content, expectations, report);
    if (content.control) controls.push({ control: content.control, id });
    for (const got of content.items) {
      const entry = expectations.sent.get(Number(got.n));
      const where = () => `item ${got.n} in ${id} at ${name}`;
      if (!entry || !goesTo(destination, entry)) {
        report(2, `stray: ${where()}`);
        continue;
      }
      const { item, message } = entry;
      const { never, most, versions, wasDead } = expectations.of(destination, entry);
      const earlier = arrivals.get(item.n) ?? [];
      if (never) report(never[0], `${never[1]}: ${where()}`);
      else if (earlier.length >= most) report(6, `repeated: ${where()}, and before in ${earlier}`);
      else {
        arrived++;
        arrivals.set(item.n, [...earlier, id]);
        if (!versions.some((version) => same(version, got, content.format)))
          report(8, `altered: ${where()} is ${JSON.stringify(got)}, not ${JSON.stringify(versions[0])}`);
        if (reply || wasDead || earlier.length > 0) continue;
        const line = `${message.source} ${item.key}`;
        if (latest.get(line) > item.n) report(5, `out of order: ${where()} follows ${latest.get(line)}`);
        latest.set(line, item.n);
      }
    }
  }
  for (const entry of expectations.sent.values()) {
    if (!goesTo(destination, entry)) continue;
    const [times, { least }] = [arrivals.get(entry.item.n)?.length ?? 0, expectations.of(destination, entry)];
    if (times >= least) continue;
    const what = `item ${entry.item.n} of ${entry.message.source}`;
    if (times === 0) report(1, `lost: ${what} never reached ${name}`);
    else report(1, `not replayed: ${what} reached ${name} ${times} times, not ${least}`);
  }
  return { arrived, controls };
}

module.exports = { auditDeliveries, goesTo };
