const { WAVE_MS, WAVES } = require('./plan');
const { randomOf } = require('./random');

const GOOD_FILE_ITEMS = 100_000;
const KEYS = ['north', 'Zürich', 'a/b c', '007', '__proto__'];
const TEXTS = [
  'Müller & Söhne',
  '日本語 😀',
  'a "quoted", text',
  'back\\slash',
  '<b>',
  'two\nlines',
  'a\u2028b',
  '=1+1',
];
/** Callers are many, with few turns each, so that they catch up quickly after an outage. */
const SENDERS = [
  ...['lines', 'lines', 'envelopes'].map((route) => ({ route, turns: 36 })),
  ...Array(9).fill({ route: 'prices', turns: 10 }),
];

function itemMaker(random) {
  let count = 0;
  const digits = () => random.between(100_000_000, 999_999_999);
  /** Small messages favour the rare lanes, so that HTTP senders reach every destination. */
  const laneOf = (small) => {
    const draw = random.between(0, small ? 1500 : 25_000);
    return draw < 1 ? 'refused' : draw < 20 ? 'slip' : draw < 55 ? 'ping' : draw < 1000 ? 'call' : 'plain';
  };
  return (route, small) => {
    const bad = route !== 'prices' && random.chance(small ? 0.01 : 0.0005);
    return {
      n: ++count,
      key: random.pick(KEYS),
      lane: route === 'lines' && !bad ? laneOf(small) : 'plain',
      amount: `${digits()}${digits()}.${digits()}7`,
      code: `00${count % 1000}`,
      text: random.pick(TEXTS),
      ...(bad && { bad }),
    };
  };
}

/** Each wave has one large file among small ones. Three waves have most of the items, in files of several bulks. */
function planFiles(random) {
  const shares = random.shuffled([0.25, 0.2, 0.19, ...Array(WAVES - 3).fill(0.04)]);
  return shares.flatMap((share, wave) => {
    const file = (route, size, broken) => ({
      route,
      source: `${route} mailbox`,
      atMs: wave * WAVE_MS,
      size,
      gzip: (broken && route === 'lines') || random.chance(0.15),
      broken,
    });
    const route = () => random.pick(['lines', 'lines', 'envelopes']);
    const files = Array.from({ length: random.between(2, 7) }, () =>
      file(route(), random.between(1, 60), random.chance(0.1)),
    );
    files.push(file(route(), share * GOOD_FILE_ITEMS, false));
    if (wave === WAVES / 2) files.push(file(route(), 12_000, true));
    return random.shuffled(files);
  });
}

function planRequests(random) {
  return SENDERS.flatMap(({ route, turns }, sender) =>
    Array.from({ length: turns }, (_, turn) => ({
      route,
      source: `sender ${sender}`,
      atMs: Math.round(((turn + (sender % 3) / 3) * WAVES * WAVE_MS) / turns) + random.between(0, 200),
      size: route === 'prices' ? 1 : random.between(1, 12),
      broken: route === 'envelopes' && random.chance(0.1),
      twice: random.chance(0.1),
    })),
  );
}

/** The messages of a seed. Within a source, they and their items' `n` are in the order of sending. */
function loadOf(seed) {
  const random = randomOf(seed, 'load');
  const makeItem = itemMaker(random);
  const fill = ({ size, ...message }) => ({
    ...message,
    items: Array.from({ length: size }, () => makeItem(message.route, size <= 12)),
  });
  return { files: planFiles(random).map(fill), requests: planRequests(random).map(fill) };
}

module.exports = { loadOf };
