// Acknowledgements in both directions, between Millrace and the partner of one standard.
const { acknowledgementsOf, documentsOf, interchangeOf } = require('../trading/reading');

const ACCEPTING = ['A', '7'];
const ANSWERED = ['accepted', 'partial', 'rejected'];

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const codesOf = (sets, good, bad) => Object.fromEntries(sets.map(({ n, miscounted }) => [n, miscounted ? bad : good]));

/** The acknowledgements that an interchange is owed, in the form of `acknowledgementsOf`. */
const OWED = {
  x12({ control, groups, broken, asksTa1 }, kind) {
    const ofGroup = ({ control, sets }, at) => {
      const [of, count] = [`${kind} for ${control}`, sets.length];
      if (broken === 'envelope count' && at === 0) return { of, verdict: `R ${count + 1} ${count} 0 5`, sets: {} };
      const accepted = broken ? 0 : sets.filter(({ miscounted }) => !miscounted).length;
      const verdict = `${accepted === count ? 'A' : accepted > 0 ? 'P' : 'R'} ${count} ${count} ${accepted}`;
      return { of, verdict, sets: broken ? {} : codesOf(sets, 'A', 'R 4') };
    };
    const verdict = { 'envelope count': 'R 024', 'no trailer': 'R 023' }[broken] ?? 'A 000';
    return [...(asksTa1 ? [{ of: `TA1 for ${control}`, verdict, sets: {} }] : []), ...groups.map(ofGroup)];
  },
  edifact({ control, items, broken }) {
    const verdict = { 'envelope count': '4 29', 'no trailer': '4 13' }[broken] ?? '7';
    return [{ of: `CONTRL for ${control}`, verdict, sets: broken ? {} : codesOf(items, '7', '4 29') }];
  },
};

/** The interchanges that a destination took. A call may come again under its key, with the same bytes. */
function interchangesAt(name, { standard, bills }, deliveries, report) {
  const [bodies, taken] = [new Map(), new Map()];
  for (const { destination, id, body, taken: isTaken } of deliveries) {
    if (destination !== name) continue;
    if (bodies.has(id) && name !== bills) report(6, `repeated: ${name} got the file ${id} twice`);
    if ((bodies.get(id) ?? body) !== body) report(2, `changed: ${name} got other bytes under the key ${id}`);
    bodies.set(id, body);
    try {
      if (isTaken) taken.set(id, { id, ...interchangeOf(standard, body) });
    } catch (error) {
      report(6, `not whole: ${id} at ${name}: ${error.message}`);
    }
  }
  return [...taken.values()];
}

/** Each of `wanted` is among the `n` that `arrived` once, and no other is. */
function auditArrivals(name, wanted, arrived, report) {
  for (const n of new Set([...wanted, ...arrived])) {
    const times = arrived.filter((other) => other === n).length;
    if (!wanted.includes(n)) report(2, `not accepted, yet delivered: item ${n} at ${name}`);
    else if (times === 0) report(1, `lost: item ${n} never reached ${name}`);
    else if (times > 1) report(6, `repeated: item ${n} reached ${name} ${times} times`);
  }
}

/** Gives the interchanges in which the acknowledgements came. */
function auditInbound(trade, record, report, expect) {
  const { standard, kind, inbound, acks, sets } = trade;
  const [sent, answers] = [record.interchanges, record.answers].map((all) =>
    all.filter((message) => message.standard === standard),
  );
  const owed = sent.flatMap((interchange) => OWED[standard](interchange, kind));
  const interchanges = interchangesAt(acks, trade, record.deliveries, report);
  const got = interchanges.flatMap(acknowledgementsOf);
  for (const wanted of owed) {
    const [first, ...more] = got.filter(({ of }) => of === wanted.of);
    if (!first) report(1, `not acknowledged: the ${wanted.of} never came`);
    else if (more.length > 0) report(6, `acknowledged twice: the ${wanted.of}`);
    else if (!isSame(first, wanted)) report(8, `wrong codes: ${JSON.stringify(first)}, not ${JSON.stringify(wanted)}`);
  }
  for (const { of } of got) if (!owed.some((wanted) => wanted.of === of)) report(2, `stray: the ${of}`);

  const accepted = got.flatMap((one) => Object.keys(one.sets).filter((n) => ACCEPTING.includes(one.sets[n])));
  const arrived = record.deliveries.flatMap(({ destination, body }) =>
    destination === sets ? [...body.matchAll(/"(?:REF02|RFF01)":"(\d+)"/g)].map(([, n]) => n) : [],
  );
  auditArrivals(sets, accepted, arrived, report);

  const status = record.status.find(({ name }) => name === inbound);
  const dead = sent.filter(({ broken, items }) => broken || items.some(({ miscounted }) => miscounted));
  expect(`dead letters in ${inbound}`, status?.dead, dead.length);
  expect(`answers matched in ${inbound}`, status?.dropped, answers.length);
  expect(`acknowledgements delivered to ${acks}`, status?.destinations[acks].delivered, owed.length);
  expect(`items delivered to ${sets}`, status?.destinations[sets].delivered, arrived.length);
  return interchanges;
}

/** What has to be listed of an interchange at the end, when every time limit has passed. */
function fateOf(interchange, answers) {
  const count = documentsOf(interchange).length;
  const answer = answers.find(({ control }) => control === interchange.control);
  const rejected = answer?.items.filter((item) => item.rejected).length ?? 0;
  const state = !answer ? 'overdue' : rejected === 0 ? 'accepted' : rejected < count ? 'partial' : 'rejected';
  return { state, count, rejected };
}

/** Gives the interchanges that the partner got. */
function auditOutbound(trade, record, report, expect) {
  const { standard, outbound, bills } = trade;
  const [invoices, answers] = [record.invoices, record.answers].map((all) =>
    all.filter((message) => message.standard === standard),
  );
  const interchanges = interchangesAt(bills, trade, record.deliveries, report);
  const [sent, arrived] = [invoices.flatMap(({ items }) => items), interchanges.flatMap(documentsOf)].map((items) =>
    items.map(({ n }) => n),
  );
  auditArrivals(bills, sent, arrived, report);

  const listed = record.awaited.filter(({ route }) => route === outbound);
  const fates = interchanges.map((interchange) => fateOf(interchange, answers));
  interchanges.forEach(({ control }, at) => {
    const found = listed
      .filter((entry) => entry.control === String(control))
      .map(({ state, count, rejected = 0 }) => ({ state, count, rejected }));
    if (!isSame(found, [fates[at]]))
      report(2, `wrong state: ${control} of ${outbound} is ${JSON.stringify(found)}, not ${JSON.stringify(fates[at])}`);
  });
  expect(`interchanges listed for ${outbound}`, listed.length, interchanges.length);

  const { delivered, acknowledgements } =
    record.status.find(({ name }) => name === outbound)?.destinations[bills] ?? {};
  const countOf = (state) => fates.filter((fate) => fate.state === state).length;
  expect(`items delivered to ${bills}`, delivered, arrived.length);
  for (const state of ['awaited', 'overdue', ...ANSWERED])
    expect(`interchanges ${state} at ${bills}`, acknowledgements?.[state], countOf(state));
  for (const state of ANSWERED)
    expect(`interchanges ever ${state} at ${bills}`, acknowledgements?.ever[state], countOf(state));
  return interchanges;
}

/** Gives the interchanges that Millrace wrote, whose control numbers are of one series. */
function auditTrade(trade, record, report, expect) {
  return [auditInbound, auditOutbound].flatMap((audit) => audit(trade, record, report, expect));
}

module.exports = { auditTrade };
