// The faults that change the configuration. They take turns, and all other faults strike in their midst.
const { setTimeout: sleep } = require('node:timers/promises');
const { until } = require('../testing/until');
const { configOf } = require('./config');
const { post } = require('./senders');

const TAKEN = /^Reloaded the configuration, as version/;
const REFUSED = /^Refused the configuration/;
/** Stands in the errors of a configuration that is wrong on purpose. */
const PLANTED = /unheard-of|store\.prefix/;
const OUTCOME_WAIT_MS = 120_000;
const API_GRACE_MS = 1000;

/** Each would also change a layout, if any part of it were taken. */
const MISTAKES = [
  (config) => (config.routes.prices.read.format = 'unheard-of'),
  (config) => (config.routes.prices.reply.destination = 'unheard-of'),
  (config) => (config.store.prefix = 'other'),
];

/** Gives a process another file. Its `outcome` is `reloaded`, `refused`, or `ended` if it was killed before it told. */
function offer({ fleet }, member, config, isPlanted = false) {
  const { millrace } = member;
  const seen = millrace.logs.length;
  fleet.write(member, config);
  const outcome = until(
    `process ${millrace.pid} to reload`,
    () => {
      if (member.millrace !== millrace) return { outcome: 'ended' };
      const tells = ({ msg }) => TAKEN.test(msg) || (REFUSED.test(msg) && (isPlanted || !PLANTED.test(msg)));
      const line = millrace.logs.slice(seen).find(tells);
      return line && { outcome: TAKEN.test(line.msg) ? 'reloaded' : 'refused', errors: line.errors };
    },
    OUTCOME_WAIT_MS,
    () => 200,
  );
  return outcome.then((told) => ({ pid: millrace.pid, ...told }));
}

/** Asks through any gateway until one has answered, or the `outcomes` are known. Gives those. */
async function askApi({ fleet }, random, note, outcomes) {
  const done = new AbortController();
  const ask = async () => {
    while (!done.signal.aborted) {
      const url = random.pick(fleet.gateways(fleet.awake()));
      const response = await fetch(`${url}/api/reload`, { method: 'POST', signal: done.signal }).catch(() => undefined);
      if (response && response.status !== 503) return void (note.status = response.status);
      await sleep(1000);
    }
  };
  const asking = ask();
  try {
    const told = await outcomes;
    // The answer also waits for a process that was killed to be missed.
    await Promise.race([asking, sleep(API_GRACE_MS)]);
    return told;
  } finally {
    done.abort();
  }
}

function hangUp(trial, member, config, isPlanted) {
  const outcome = offer(trial, member, config, isPlanted);
  member.millrace.child.kill('SIGHUP');
  return outcome;
}

/** Calls `bring` until the member has the installation's configuration. A process that starts meanwhile gets that anyway. */
async function bringUpToDate({ installation, signal }, member, bring) {
  while (member.config !== installation.config) {
    if (signal.aborted) throw new Error('a process never got the new configuration');
    if (!(member.millrace && (await bring()))) await sleep(100);
  }
}

function configure(trial, stage) {
  trial.stage = { ...trial.stage, ...stage };
  trial.installation.configure(configOf(trial.plan, trial, trial.stage));
  return trial.installation.config;
}

/** The second configuration comes to each process by a restart or a reload: all at once, or some time apart. */
async function change(trial, random, note) {
  const { fleet } = trial;
  const config = configure(trial, { changed: true });
  const gapMs = random.pick([0, 700, 1500]);
  const signals = random.shuffled(['SIGKILL', 'SIGTERM', 'SIGTERM', 'SIGHUP', 'SIGHUP']);
  note.outcomes = [];
  const bring = async (member, signal) => {
    if (signal === 'SIGHUP') return note.outcomes.push(await hangUp(trial, member, config));
    return !member.frozen && fleet.replace(member, signal).then(() => true);
  };
  const inTime = async (member, at) => {
    await sleep(at * gapMs);
    await bringUpToDate(trial, member, () => bring(member, signals[at]));
  };
  await Promise.all(random.shuffled(fleet.members).map(inTime));
  trial.isChanged = true;
}

/** Brings every process to the next revision, without a restart. */
async function reload(trial, random, note) {
  const { fleet } = trial;
  const config = configure(trial, { revision: trial.revision + 1 });
  const running = note.by === 'API' ? fleet.members.filter(({ millrace }) => millrace) : [];
  const asked = Promise.all(running.map((member) => offer(trial, member, config)));
  note.outcomes = [];
  const signal = async (member) => note.outcomes.push(await hangUp(trial, member, config));
  const [told] = await Promise.all([
    running.length > 0 ? askApi(trial, random, note, asked) : [],
    ...fleet.members.map((member) => bringUpToDate(trial, member, () => signal(member))),
  ]);
  note.outcomes.push(...told);
  trial.revision++;
}

/** The work of a removed route would stay in the store, so it is finished first. */
async function remove(trial, random, note) {
  const { fleet, plan, requests } = trial;
  const { name } = plan.setup.routes.find(({ temporary }) => temporary);
  const count = requests.flatMap(({ route, items }) => (route === name ? items : [])).length;
  const isFinished = async () => {
    const { destinations } = (await fleet.status()).find((route) => route.name === name);
    const isSent = requests.every(({ route, isSent }) => route !== name || isSent);
    return isSent && Object.values(destinations).every(({ delivered }) => delivered >= count);
  };
  await until(`the work of ${name} to be finished`, isFinished, OUTCOME_WAIT_MS, () => 500);
  await trial.inTurn(() => reload(trial, random, note));
  const ask = async (url) => (await post(`${url}/in/${name}`, '[]', 'removed', 2000)).status;
  note.afterRemoval = await Promise.all(fleet.gateways(fleet.awake()).map(ask));
}

/** Only the file of one running process is wrong, and its replacement would get a new one. */
async function refuse(trial, random, note) {
  const { fleet, installation, plan } = trial;
  const { routes } = configOf(plan, trial, { ...trial.stage, revision: trial.revision + 1 });
  const wrong = structuredClone({ ...installation.config, routes });
  random.pick(MISTAKES)(wrong);
  const member = await until('a process that runs', () => random.pick(fleet.awake()));
  const { millrace } = member;
  note.outcomes = [
    await (note.by === 'API'
      ? askApi(trial, random, note, offer(trial, member, wrong, true))
      : hangUp(trial, member, wrong, true)),
  ];
  if (member.millrace === millrace) fleet.write(member, installation.config);
  return note.outcomes[0].outcome !== 'ended';
}

const inTurn = (fault) => (trial, random, note) => trial.inTurn(() => fault(trial, random, note));

/** Gives a function that runs each job once those before it have ended. */
function takingTurns() {
  let last = Promise.resolve();
  return (job) => (last = last.then(job));
}

const RELOADS = {
  'configuration changed': inTurn(change),
  'route added': inTurn(reload),
  'route removed': remove,
  'reload refused': inTurn(refuse),
};

module.exports = { RELOADS, takingTurns };
