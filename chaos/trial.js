// One seed, in a process of its own: `trial.js SEED EVIDENCE_FOLDER [keep]`. It sends its result to run.js.
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { install } = require('../testing/millrace');
const { startSentinel, startValkey } = require('../testing/valkey');
const { audit } = require('./audit');
const { injectFaults } = require('./faults');
const { Fleet } = require('./fleet');
const { loadOf } = require('./load');
const { planOf } = require('./plan');
const { collectFiles, receiveCalls } = require('./receivers');
const { CEILING, configOf, DESTINATIONS } = require('./routes');
const { sendRequests, stageFiles } = require('./senders');

const LIMIT_MS = 150_000;
const MAILBOXES = ['lines', 'envelopes'];

const atRest = ({ unsplit, unassigned, inFlight, destinations }) =>
  unsplit + unassigned + inFlight === 0 && Object.values(destinations).every(({ pending }) => pending === 0);

/** Reads the status until the faults have healed, all is sent, and two looks in a row find nothing left to do. */
async function watch({ fleet, installation, signal }, record, work) {
  let worked = false;
  work.catch((error) => record.troubles.push(`a fault or sender failed: ${error.stack}`)).then(() => (worked = true));
  for (let quiet = 0; quiet < 2; await sleep(worked ? 500 : 1000)) {
    if (signal.aborted) return record.troubles.push(`it did not drain${worked ? '' : ', and senders still wait'}`);
    const taken = worked && MAILBOXES.every((route) => installation.list(`in/${route}`).length === 0);
    const routes = await fleet.status();
    record.routes = routes ?? record.routes;
    record.mostInFlight = Math.max(record.mostInFlight, ...record.routes.map(({ inFlight }) => inFlight));
    quiet = taken && routes?.every(atRest) ? quiet + 1 : 0;
  }
}

/** Runs the seed, and fills `record` with what its senders and receivers saw. */
async function play(installation, receiver, record) {
  const { plan, files, requests, deliveries } = record;
  const dropFiles = stageFiles(files, installation, plan.formats);
  const collectors = DESTINATIONS.filter(({ kind }) => kind === 'folder').map(({ name }) =>
    collectFiles(installation.path('out', name), name, deliveries),
  );
  const fleet = new Fleet(installation);
  await fleet.start(plan.processes);

  const startMs = performance.now();
  const reach = async (atMs) => startMs + atMs > performance.now() && sleep(startMs + atMs - performance.now());
  const signal = AbortSignal.timeout(LIMIT_MS);
  const trial = { plan, installation, store: installation.server, fleet, receiver, reach, signal };
  const work = Promise.all([dropFiles(trial), sendRequests(requests, trial), injectFaults(trial, record.faults)]);
  await watch(trial, record, work);

  collectors.forEach((stop) => stop());
  record.troubles.push(...fleet.crashes);
  const count = (folder) => MAILBOXES.flatMap((route) => installation.list(`in/${route}/${folder}`)).length;
  Object.assign(record, { archived: count('.archive'), unreadable: count('.unreadable') });
}

async function keepEvidence(folder, installation, record, violations) {
  const write = (name, text) => fs.writeFileSync(path.join(folder, name), text);
  const servers = installation.server.servers ?? [installation.server];
  await Promise.all([...installation.processes, ...servers].map((running) => running.kill()));
  fs.cpSync(installation.dir, folder, { recursive: true });
  servers.forEach(({ dir }, at) => fs.cpSync(dir, path.join(folder, `store-${at}`), { recursive: true }));
  installation.processes.forEach(({ pid, stderr }) => write(`process-${pid}.log`, stderr));
  write('record.json', JSON.stringify(record));
  write('violations.txt', violations.join('\n'));
}

async function runSeed(seed, evidence, keep) {
  const plan = planOf(seed);
  const record = { plan, destinations: DESTINATIONS, ceiling: CEILING, ...loadOf(seed) };
  Object.assign(record, { deliveries: [], faults: [], troubles: [], routes: [], mostInFlight: 0 });
  const receiver = await receiveCalls(seed, record.deliveries);
  const server = await (plan.sentinel ? startSentinel() : startValkey());
  const installation = await install(configOf(plan, receiver.url), { server });
  const { violations, items } = await play(installation, receiver, record).then(
    () => audit(record),
    (error) => ({ violations: [`it could not run: ${error.stack}`], items: 0 }),
  );
  if (keep || violations.length > 0) await keepEvidence(evidence, installation, record, violations);
  await installation.close();
  return { violations, items, faults: record.faults.map(({ kind }) => kind) };
}

// Exiting kills the processes and servers that this one started.
for (const event of ['disconnect', 'SIGINT', 'SIGTERM']) process.on(event, () => process.exit(1));
const [seed, evidence, keep] = process.argv.slice(2);
void runSeed(Number(seed), evidence, keep).then((result) => process.send(result, () => process.exit(0)));
