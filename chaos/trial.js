// One seed, in a process of its own: `trial.js SEED EVIDENCE_FOLDER [keep]`. It sends its result to run.js.
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { install } = require('../testing/millrace');
const { until } = require('../testing/until');
const { audit } = require('./audit');
const { configOf } = require('./config');
const { injectFaults } = require('./faults');
const { Fleet } = require('./fleet');
const { loadOf } = require('./load');
const { Operator } = require('./operator');
const { startPartner } = require('./partner');
const { planOf } = require('./plan');
const { collectFiles, receiveCalls } = require('./receivers');
const { takingTurns } = require('./reloads');
const { sendRequests } = require('./senders');
const { asChanged } = require('./setup');
const { startStore } = require('./stores');
const { tradeOf } = require('./trading/load');
const { Trader } = require('./trading/trader');
const { Writers } = require('./writers');

/** A seed fails when no item has moved for this long. A busy machine makes it slow, but does not make it stand still. */
const STALL_MS = 75_000;
const LIMIT_MS = 360_000;
/** The status does not show a file that has yet to be noticed, or to be seen to grow. It gets this long to show up. */
const NOTICE_MS = 15_000;

const atRest = ({ parked, unsplit, unassigned, inFlight, destinations }) =>
  parked + unsplit + unassigned + inFlight === 0 &&
  Object.values(destinations).every(({ pending, acknowledgements }) => pending === 0 && !acknowledgements?.awaited);

const movesOf = (routes) =>
  String(
    routes.map(({ items, deadEver, destinations }) => [
      items,
      deadEver,
      ...Object.values(destinations).map(({ delivered }) => delivered),
    ]),
  );

/** Whether the last good item of each mailbox and each stalled file has reached a receiver. */
function hasSeenAllFiles({ files, deliveries }) {
  const lastGood = ({ items }) => items.findLast(({ bad }) => !bad)?.amount ?? '';
  const hasArrived = (amount) => deliveries.findLast(({ body }) => body.includes(amount));
  const lastOfSource = new Map(files.flatMap((file) => (file.broken ? [] : [[file.source, file]])));
  return [...lastOfSource.values()].map(lastGood).every(hasArrived);
}

/** Reads the status until the faults have healed, all is sent, and two looks in a row find nothing left to do. */
async function watch({ fleet, operator, traders, signal, stall }, record) {
  for (let quietSinceMs; ; await sleep(operator.isCalm ? 500 : 1000)) {
    if (signal.aborted)
      return record.troubles.push(`it did not drain${operator.isCalm ? '' : ', and senders still wait'}`);
    const status = await fleet.status();
    if (status && movesOf(status) !== movesOf(record.status)) stall.refresh();
    record.status = status ?? record.status;
    record.mostInFlight = Math.max(record.mostInFlight, ...record.status.map(({ inFlight }) => inFlight));
    if (![operator, ...traders].every(({ isDone }) => isDone) || !status?.every(atRest)) quietSinceMs = undefined;
    else if (!quietSinceMs) quietSinceMs = performance.now();
    else if (hasSeenAllFiles(record) || performance.now() > quietSinceMs + NOTICE_MS) return;
  }
}

/** Takes the files from every folder that a destination has in either configuration. Gives functions that stop that. */
function collectFolders({ plan, installation }, deliveries) {
  const inFolders = plan.setup.destinations.filter(({ kind }) => kind === 'folder');
  for (const { acks, sets } of plan.setup.trades)
    inFolders.push(...[acks, sets].map((name) => ({ name, folder: 'out' })));
  return inFolders.flatMap(({ name, ...destination }) =>
    [...new Set([destination.folder, asChanged(destination).folder])].map((folder) =>
      collectFiles(installation.path(folder, name), { destination: name, folder }, deliveries),
    ),
  );
}

/** Runs the seed, and fills `record` with what its senders, receivers and operator saw. */
async function play(trial, record) {
  const { plan, installation, partner } = trial;
  const writers = new Writers(record.files, trial);
  writers.prepare();
  const collectors = [...collectFolders(trial, record.deliveries), partner.stopCollecting];
  const traders = plan.setup.trades.map((trade) => new Trader(trade, trial, record));
  const fleet = new Fleet(installation);
  await fleet.start(plan.processes);

  const startMs = performance.now();
  const reach = async (atMs) => startMs + atMs > performance.now() && sleep(startMs + atMs - performance.now());
  const stopper = new AbortController();
  const [stall] = [STALL_MS, LIMIT_MS].map((ms) => setTimeout(() => stopper.abort(), ms));
  const { signal } = stopper;
  Object.assign(trial, { store: installation.server, fleet, writers, traders, reach, signal, stall });
  Object.assign(trial, { requests: record.requests, inTurn: takingTurns(), isChanged: false, revision: 0 });
  const operator = (trial.operator = new Operator(trial, record));
  const trouble = (who) => (error) => record.troubles.push(`${who} failed: ${error.stack}`);
  const operating = operator.work().catch(trouble('the operator'));
  for (const trader of traders) void trader.answerAll(trouble('a trading partner'));
  const sending = [
    writers.writeAll(trial),
    sendRequests(record.requests, trial),
    ...traders.map((one) => one.sendAll()),
  ];
  void Promise.all([...sending, injectFaults(trial, record.faults)])
    .catch(trouble('a fault or sender'))
    .then(() => (operator.isCalm = true));
  await watch(trial, record);

  for (const one of [operator, ...traders]) one.isStopped = true;
  await operating;
  const list = async () => (await operator.desk.get('acknowledgements?limit=1000')).entries;
  await until('the acknowledgements', async () => (record.awaited = await list()), 5000).catch(trouble('a listing'));
  collectors.forEach((stop) => stop());
  record.troubles.push(...fleet.crashes);
  record.found = writers.survey();
}

async function keepEvidence(folder, { installation, partner }, record, violations) {
  const write = (name, text) => fs.writeFileSync(path.join(folder, name), text);
  const servers = installation.server.servers ?? [installation.server];
  for (const group of [installation.processes, servers]) await Promise.all(group.map((running) => running.kill()));
  fs.cpSync(installation.dir, folder, { recursive: true, filter: (file) => !file.endsWith('.sock') });
  for (const name of ['mailbox', 'inbox'])
    fs.cpSync(partner[name].root, path.join(folder, `partner-${name}`), { recursive: true });
  servers.forEach(({ dir }, at) => dir && fs.cpSync(dir, path.join(folder, `store-${at}`), { recursive: true }));
  installation.processes.forEach(({ pid, stderr }) => write(`process-${pid}.log`, stderr));
  write('record.json', JSON.stringify(record));
  write('violations.txt', violations.join('\n'));
}

async function runSeed(seed, evidence, keep) {
  const plan = planOf(seed);
  const record = { plan, ...loadOf(plan), ...tradeOf(plan), answers: [], awaited: [] };
  Object.assign(record, { deliveries: [], faults: [], actions: [], troubles: [], status: [], mostInFlight: 0 });
  const trial = { plan };
  trial.receiver = await receiveCalls(plan, record.deliveries);
  trial.partner = await startPartner(plan.setup, record.deliveries);
  const installation = (trial.installation = await install({}, { server: null }));
  installation.server = await startStore(plan.store, installation.path('.millrace'));
  installation.configure(configOf(plan, trial));
  const { violations, items } = await play(trial, record).then(
    () => audit(record),
    (error) => ({ violations: [`it could not run: ${error.stack}`], items: 0 }),
  );
  if (keep || violations.length > 0) await keepEvidence(evidence, trial, record, violations);
  await trial.installation.close();
  await trial.partner.stop();
  const done = record.actions.filter(({ status }) => status === 200 || status === 422);
  return { violations, items, faults: record.faults.map(({ kind }) => kind), actions: done.map(({ kind }) => kind) };
}

// Exiting kills the processes and servers that this one started.
for (const event of ['disconnect', 'SIGINT', 'SIGTERM']) process.on(event, () => process.exit(1));
const [seed, evidence, keep] = process.argv.slice(2);
void runSeed(Number(seed), evidence, keep).then((result) => process.send(result, () => process.exit(0)));
