const { randomOf } = require('./random');
const { setupOf } = require('./setup');

const ROLES = ['gateway', 'poller', 'splitter', 'repository', 'delivery'];
const PROCESSES = 5;
/** A wave is some files, and a fault while they are worked on. */
const WAVES = 12;
const WAVE_MS = 1300;

/** Each role runs in two or three processes, and each process has at least two roles. */
function placeRoles(random) {
  const processes = Array.from({ length: PROCESSES }, () => []);
  random.shuffled(ROLES).forEach((role, first) => {
    for (let replica = random.between(2, 3); replica-- > 0;) processes[(first + replica) % PROCESSES].push(role);
  });
  return processes;
}

/** Replies are lost by a proxy, which only a single server has. */
const STORE_FAULTS = {
  single: ['store killed', 'connections dropped', 'store replies dropped', 'store reply lost'],
  Sentinel: ['failover', 'connections dropped'],
  Cluster: ['store killed', 'connections dropped'],
  embedded: ['store killed', 'connections dropped'],
};

function chooseFaults(random, store) {
  const ofStore = STORE_FAULTS[store];
  const always = ['kill', 'kill', 'freeze', 'script flush', 'receiver hangs', 'receiver fails', ...ofStore];
  // A second failover could promote a replica that is still catching up, which the promises do not cover.
  const more = [...always.filter((kind) => kind !== 'failover'), 'freeze', 'receiver replies dropped'];
  const kinds = [...always, ...random.shuffled(more)].slice(0, WAVES);
  return random.shuffled(kinds).map((kind, wave) => ({ kind, atMs: wave * WAVE_MS + random.between(200, 700) }));
}

/** The faults that come from outside: one change of configuration, and the partner's servers breaking connections. */
function chooseOutsideFaults(random) {
  const hangUp = () => ({ kind: 'partner hangs up', atMs: random.between(0, (WAVES - 1) * WAVE_MS) });
  return [{ kind: 'configuration changed', atMs: random.between(2, 7) * WAVE_MS }, hangUp(), hangUp(), hangUp()];
}

/** One of the two reloads that are taken goes by the API, and the other by a signal. */
function chooseReloads(random) {
  const [first, second] = random.shuffled(['API', 'SIGHUP']);
  const inWaves = (least, most) => random.between(least * WAVE_MS, most * WAVE_MS);
  return [
    { kind: 'route added', by: first, atMs: inWaves(0, 2) },
    { kind: 'reload refused', by: random.chance(0.25) ? 'API' : 'SIGHUP', atMs: inWaves(2, 9) },
    { kind: 'route removed', by: second, atMs: inWaves(6, 9) },
  ];
}

/** The installation and the faults of a seed. */
function planOf(seed) {
  const random = randomOf(seed, 'plan');
  const store = { 0: 'Sentinel', 5: 'Sentinel', 7: 'Cluster', 8: 'embedded' }[seed % 10] ?? 'single';
  const formats = { lines: random.pick(['ndjson', 'csv']), envelopes: random.pick(['json', 'xml']), prices: 'json' };
  return {
    seed,
    store,
    squeeze: [undefined, undefined, 'small backlog', 'small store'][seed % 4],
    formats,
    setup: setupOf(seed, formats, randomOf(seed, 'setup')),
    processes: placeRoles(random),
    faults: [...chooseFaults(random, store), ...chooseOutsideFaults(random), ...chooseReloads(random)],
  };
}

module.exports = { planOf, WAVE_MS, WAVES };
