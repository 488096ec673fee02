const { setTimeout: sleep } = require('node:timers/promises');
const { until } = require('../testing/until');
const { randomOf } = require('./random');
const { RELOADS } = require('./reloads');

const PAST_A_LOCK_MS = [6200, 8000];
/** Text by which a proxy knows the command of each service's main steps. */
const STEPS = [
  { role: 'gateway', text: 'amount' },
  { role: 'poller', text: '"ceiling"' },
  { role: 'splitter', text: '"ordinal"' },
  { role: 'repository', text: '"sealed":[{' },
  { role: 'delivery', text: '.millrace-' },
  { role: 'delivery', text: '"settlements":[{' },
];
const STEP_WAIT_MS = 2000;

const clocks = () => ({ time: new Date().toISOString(), atMs: performance.now() });
const anyAwake = (fleet, random) => until('a process that runs', () => random.pick(fleet.awake()));
const liveServers = (store) => (store.servers ?? [store]).filter(({ alive }) => alive);

/** Loses the reply to some step's next command, and gives the member that sent it, if one does soon. */
function catchMidStep(fleet, random) {
  const { role, text } = random.pick(STEPS);
  const members = fleet.awake().filter(({ roles, proxy }) => proxy && roles.includes(role));
  const losses = members.map((member) => member.proxy.loseReplyTo(text).then(() => member));
  return members.length > 0 && Promise.race([...losses, sleep(STEP_WAIT_MS, false)]);
}

/** Chance alone would mostly strike an idle process, so often it is one that has yet to hear how its step went. */
async function victim(fleet, random, note) {
  const caught = random.chance(0.6) && (await catchMidStep(fleet, random));
  const member = fleet.awake().includes(caught) ? caught : await anyAwake(fleet, random);
  Object.assign(note, { pid: member.millrace.pid, midStep: member === caught, ...clocks() });
  return member;
}

/** A command for every server that is up. It waits out a store that is being restarted. */
function tellServers(store, ...command) {
  return until(`the store to take ${command}`, async () => {
    return (await Promise.all(liveServers(store).map((server) => server.call(...command)))).length > 0;
  });
}

async function misbehave(receiver, how, durationMs) {
  receiver[how]++;
  await sleep(durationMs);
  receiver[how]--;
}

async function dropReplies(proxy, durationMs) {
  proxy.dropReplies();
  await sleep(durationMs);
  proxy.heal();
}

/** Each does its harm, and resolves once that is healed: with `false` if it found nothing to strike. */
const FAULTS = {
  async kill({ fleet }, random, note) {
    await fleet.replace(await victim(fleet, random, note));
  },
  async freeze({ fleet }, random, note) {
    const member = await victim(fleet, random, note);
    const { child } = member.millrace;
    member.frozen = child.kill('SIGSTOP');
    await sleep(random.between(...PAST_A_LOCK_MS));
    child.kill('SIGCONT');
    member.frozen = false;
  },
  async 'store killed'(trial, random) {
    const { storeRestart: earlier } = trial;
    const store = trial.store.servers ? random.pick(trial.store.servers) : trial.store;
    await (trial.storeRestart = (async () => {
      await earlier;
      await store.kill();
      await sleep(random.chance(0.2) ? random.between(...PAST_A_LOCK_MS) : random.between(0, 1000));
      await until('the store to start', () => store.restart().then(() => true));
    })());
  },
  async failover({ store }, random, note) {
    note.primaryKilled = random.chance(0.6);
    if (!note.primaryKilled) return store.failover();
    const old = await store.killPrimary();
    await until('the old primary to start', () => old.restart().then(() => true));
  },
  async 'connections dropped'({ fleet, store, receiver }, random) {
    receiver.proxy.cut();
    if (!store.port) return tellServers(store, 'CLIENT', 'KILL', 'TYPE', 'normal');
    // In the middle of a command or a reply where there is traffic, and otherwise between two.
    const cut = async ({ proxy }) => {
      const fuse = proxy.cutAfter(random.between(1, 20_000), random.pick(['up', 'down']));
      if (await Promise.race([fuse, sleep(700, 'idle')])) proxy.cut();
    };
    await Promise.all(fleet.members.map(cut));
  },
  async 'store replies dropped'({ fleet }, random, note) {
    const { proxy, millrace } = await anyAwake(fleet, random);
    note.pid = millrace.pid;
    await dropReplies(proxy, random.chance(0.4) ? random.between(...PAST_A_LOCK_MS) : random.between(300, 2000));
  },
  'store reply lost': ({ fleet }, random) => catchMidStep(fleet, random),
  'script flush': ({ store }) => tellServers(store, 'SCRIPT', 'FLUSH'),
  'receiver hangs': ({ receiver }, random) => misbehave(receiver, 'hanging', random.between(500, 2000)),
  'receiver fails': ({ receiver }, random) => misbehave(receiver, 'failing', random.between(500, 2500)),
  'receiver replies dropped': ({ receiver }, random) => dropReplies(receiver.proxy, random.between(500, 1500)),
  'partner hangs up': ({ partner }, random) => partner.hangUp(random),
  ...RELOADS,
};

/** Starts each fault of the plan at its time, whether or not earlier ones have healed, and adds it to `struck`. */
function injectFaults(trial, struck) {
  const inject = async ({ atMs, ...fault }, at) => {
    await trial.reach(atMs);
    const note = { ...fault, ...clocks() };
    const hit = await FAULTS[fault.kind](trial, randomOf(trial.plan.seed, `fault ${at}`), note);
    if (hit !== false) struck.push({ ...note, healedMs: performance.now() });
  };
  return Promise.all(trial.plan.faults.map(inject));
}

module.exports = { injectFaults };
