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
const ALL_GOOD = ['prices', 'orders', 'notes', 'extra'];
const NOTES = 30;
const ORDER_SENDERS = 2;
const ORDER_TURNS = 20;
const ORDER_LANES = [...Array(27).fill('order'), 'unknown', 'invalid', 'disputed'];
/** Shorter than the 30 s for which a writer may pause, and all longer than `settle`. */
const STALL_MS = [400, 7000];
const LONG_STALL_MS = [12_000, 20_000];

function itemMaker(random) {
  let count = 0;
  const digits = () => random.between(100_000_000, 999_999_999);
  /** Small messages favour the rare lanes, so that HTTP senders reach every destination. */
  const laneOf = (small) => {
    const draw = random.between(0, small ? 1500 : 25_000);
    return draw < 1 ? 'refused' : draw < 20 ? 'slip' : draw < 55 ? 'ping' : draw < 1000 ? 'call' : 'plain';
  };
  return (route, small) => {
    const bad = !ALL_GOOD.includes(route) && random.chance(route === 'uploads' ? 0.015 : small ? 0.01 : 0.0005);
    return {
      n: ++count,
      key: random.pick(KEYS),
      lane: route === 'orders' ? random.pick(ORDER_LANES) : route === 'lines' && !bad ? laneOf(small) : 'plain',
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

/** A few small files in each wave for the other mailboxes, and one for every mailbox once the configuration has changed. */
function planSmallFiles(random, routes) {
  const file = (route, when) => ({ route, source: `${route} mailbox`, size: random.between(1, 40), ...when });
  const inWave = (wave) =>
    ['uploads', 'documents', 'partner', 'partner'].map((route) =>
      file(route, { atMs: wave * WAVE_MS + random.between(0, 600) }),
    );
  const last = routes.flatMap(({ name, mailbox }) =>
    mailbox ? file(name, { atMs: WAVES * WAVE_MS, afterChange: true }) : [],
  );
  return [...Array.from({ length: WAVES }, (_, wave) => inWave(wave).sort((a, b) => a.atMs - b.atMs)).flat(), ...last];
}

/** Files that are written in place. Each is a source of its own, since other files pass it while its writer stalls. */
function planStalledFiles(random, routes) {
  // A file that can be read once is gone at the first look, so its writer has to finish it out of sight.
  const readsOnce = routes.some(({ habits }) => habits?.includes('readsOnce'));
  const mailboxes = [
    ...Array(6).fill('uploads'),
    ...Array(3).fill('documents'),
    ...(readsOnce ? [] : ['partner', 'partner']),
  ];
  return random.shuffled(mailboxes).map((route, at) => {
    const stall = (range) => ({
      share: random.between(0, 999) / 1000,
      betweenLines: random.chance(0.5),
      forMs: random.between(...range),
    });
    const stalls =
      at === 0 ? [stall(LONG_STALL_MS)] : Array.from({ length: random.between(1, 2) }, () => stall(STALL_MS));
    return {
      route,
      source: `writer ${at}`,
      atMs: at * 900,
      size: random.between(5, 300),
      gzip: random.chance(0.15),
      stalls: stalls.sort((a, b) => a.share - b.share),
    };
  });
}

function planOrders(random) {
  return Array.from({ length: ORDER_SENDERS * ORDER_TURNS }, (_, at) => ({
    route: 'orders',
    source: `order sender ${at % ORDER_SENDERS}`,
    atMs: Math.round((at * WAVES * WAVE_MS) / ORDER_SENDERS / ORDER_TURNS),
    size: random.between(1, 10),
    twice: random.chance(0.1),
  }));
}

/** Some orders are sent once more as new requests, at once or seconds later, for `dedupe` to leave out. */
function withResends(random, orders) {
  const resends = orders.flatMap((order) =>
    random.chance(0.25) ? { ...order, atMs: order.atMs + random.pick([1, 1000, 5000]), resend: 1 } : [],
  );
  return [...orders, ...resends].sort((a, b) => a.atMs - b.atMs);
}

/** Notes keep batches open throughout. The last, and those for the added route, wait for a revision. */
function planAroundReloads(random) {
  const request = (route, atMs, needs) => ({
    route,
    source: `${route} sender`,
    atMs,
    size: random.between(1, 3),
    needs,
  });
  return [
    ...Array.from({ length: NOTES }, (_, at) => request('notes', Math.round((at * WAVES * WAVE_MS) / NOTES))),
    request('notes', 0, 2),
    ...Array.from({ length: 3 }, () => request('extra', 0, 1)),
  ];
}

/** The messages of a plan. Within a source, they and their items' `n` are in the order of sending. */
function loadOf({ seed, setup: { routes } }) {
  const random = randomOf(seed, 'load');
  const makeItem = itemMaker(random);
  const fill = ({ size, ...message }) => ({
    ...message,
    items: Array.from({ length: size }, () => makeItem(message.route, size <= 12)),
  });
  const [files, requests] = [planFiles(random).map(fill), planRequests(random).map(fill)];
  files.push(...[...planSmallFiles(random, routes), ...planStalledFiles(random, routes)].map(fill));
  requests.push(...withResends(random, planOrders(random).map(fill)));
  requests.push(...planAroundReloads(random).map(fill));
  return { files: files.sort((a, b) => a.atMs - b.atMs), requests };
}

module.exports = { loadOf };
