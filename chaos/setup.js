// The installation of a seed, as plain data. Both the configuration and the audit come from it.

const CEILING = 6;
const RECEIVER_TIMEOUT_MS = 3000;
const REPLY_TIMEOUT_MS = 4000;
const ACKNOWLEDGE_WITHIN_MS = 3000;
/** By revision, the delimiter of a destination that writes CSV. Each reload that is taken brings the next revision. */
const DELIMITERS = [',', ';', '|', '\t'];

/** `reads` says which of the seed's formats a route has. A `temporary` one is only in revision 1. */
const ROUTES = [
  { name: 'lines', reads: 'lines', mailbox: 'folder', http: true },
  { name: 'envelopes', reads: 'envelopes', mailbox: 'folder', http: true },
  { name: 'prices', reads: 'prices', http: true, reply: 'erp' },
  { name: 'orders', reads: 'lines', http: true, dedupe: true },
  { name: 'uploads', reads: 'lines', mailbox: 'folder' },
  { name: 'documents', reads: 'envelopes', mailbox: 'folder' },
  { name: 'partner', reads: 'lines', mailbox: 'sftp' },
  { name: 'notes', reads: 'prices', http: true },
  { name: 'extra', reads: 'prices', http: true, temporary: true },
];

/**
 * A destination takes the items of its `lanes`, or all. `rejects` gives the status that its receiver answers for a lane,
 * until the operator mends that. No lane can fail at two destinations, so each dead letter is for one, or for all.
 */
const DESTINATIONS = [
  { route: 'lines', name: 'files', kind: 'folder', count: 2000 },
  { route: 'lines', name: 'slips', kind: 'folder', lanes: ['slip'] },
  {
    route: 'lines',
    name: 'calls',
    kind: 'http',
    lanes: ['call', 'refused'],
    rejects: { refused: 422 },
    count: 100,
    concurrency: 2,
  },
  { route: 'lines', name: 'pings', kind: 'http', lanes: ['ping'], concurrency: 3, rate: { count: 40, periodMs: 2000 } },
  { route: 'envelopes', name: 'sets', kind: 'folder', count: 1000 },
  { route: 'prices', name: 'erp', kind: 'http', count: 10, concurrency: 2, reply: true },
  {
    route: 'orders',
    name: 'crm',
    kind: 'http',
    lanes: ['order', 'unknown', 'invalid'],
    rejects: { unknown: 404, invalid: 422 },
  },
  {
    route: 'orders',
    name: 'billing',
    kind: 'http',
    lanes: ['order', 'disputed'],
    rejects: { disputed: 422 },
    count: 8,
    holds: true,
  },
  { route: 'orders', name: 'invoices', kind: 'folder', count: 20, format: 'x12' },
  { route: 'uploads', name: 'rows', kind: 'folder', count: 100 },
  { route: 'documents', name: 'notices', kind: 'folder', count: 50, format: 'x12' },
  { route: 'partner', name: 'returns', kind: 'sftp', count: 50 },
  { route: 'notes', name: 'ledger', kind: 'folder', count: 20, window: '2s', format: 'csv' },
  { route: 'extra', name: 'extras', kind: 'folder', count: 20 },
];

/** What a partner's server may be like, and the settings that the docs ask for there. */
const SFTP_MAILBOXES = [
  { habits: ['readsOnce'] },
  { habits: ['readsOnce', 'noRename', 'noMkdir', 'noTypeBits'] },
  { habits: ['noFstat', 'noTypeBits'] },
  { habits: ['noFstat', 'noRename', 'noMkdir'], after: 'keep' },
];
/** Where `staging: none` is needed, it is set only when the configuration changes. */
const SFTP_DESTINATIONS = [
  { habits: ['noFstat', 'noTypeBits'] },
  { habits: ['collectsOnClose'], changed: { staging: 'none' } },
  { habits: ['readsOnce'], staging: 'incoming' },
  { habits: ['hidesUploads', 'noRename', 'noMkdir'], changed: { staging: 'none' } },
  { habits: ['hidesUploads'] },
  { habits: ['noRename', 'noFstat'], changed: { staging: 'none' } },
];

/** Each chooses a route or destination, and notes in its `changed` what the second configuration has instead. */
const CHANGES = {
  'folder.path': (choose) => choose('files', 'files', 'slips', 'sets', 'invoices').change({ folder: 'moved' }),
  after(choose, random) {
    const [after, later] = random.shuffled(['archive', 'delete', 'keep']);
    Object.assign(choose('lines', 'envelopes', 'uploads', 'documents').change({ after: later }), { after });
  },
  batch(choose, random) {
    const { part, change } = choose('files', 'calls', 'sets', 'billing');
    change({ count: part.count * random.pick([0.5, 2]), window: '300ms' });
  },
  write: (choose) => choose('files', 'sets', 'rows').change({ format: 'json' }),
  'destination renamed': (choose) => choose('files', 'calls', 'sets', 'billing', 'invoices').rename(),
  // The `Idempotency-Key`s of a renamed route start afresh, so it has either `dedupe` or no HTTP senders.
  'route renamed': (choose) => choose('orders', 'uploads', 'documents').rename(),
};

/** The names of the routes and destinations for a trading partner, and the `kind` of its X12 acknowledgements. */
function tradeIn(standard, kind) {
  const parts = ['inbound', 'outbound', 'acks', 'sets', 'bills'];
  return { standard, kind, ...Object.fromEntries(parts.map((part) => [part, `${standard}-${part}`])) };
}

/** Gives `{ routes, destinations, trades, ceiling, changes }`. The last are the kinds of change that the seed has. */
function setupOf(seed, formats, random) {
  const inTurn = (list) => structuredClone(list[seed % list.length]);
  const routes = ROUTES.map(({ reads, ...route }) => ({
    ...route,
    format: formats[reads],
    ...(route.mailbox && { after: 'archive' }),
    ...(route.mailbox === 'sftp' && structuredClone(random.pick(SFTP_MAILBOXES))),
  }));
  const destinations = DESTINATIONS.map((destination) => ({
    ...destination,
    ...(destination.kind === 'folder' && { folder: 'out' }),
    ...(destination.kind === 'sftp' && inTurn(SFTP_DESTINATIONS)),
  }));
  const choose = (...names) => {
    const name = random.pick(names);
    const part = [...routes, ...destinations].find((one) => one.name === name);
    const change = (settings) => Object.assign(part, { changed: { ...part.changed, ...settings } });
    return { part, change, rename: () => change({ name: `new-${name}` }) };
  };
  const changes = random.shuffled(Object.keys(CHANGES)).slice(0, random.between(3, 5));
  for (const kind of changes) CHANGES[kind](choose, random);
  const trades = [tradeIn('x12', random.pick(['997', '999'])), ...(seed % 3 === 1 ? [tradeIn('edifact')] : [])];
  return { routes, destinations, trades, ceiling: CEILING, changes };
}

/** A route or destination as the second configuration has it. */
const asChanged = (part) => ({ ...part, ...part.changed });
/** Its name, and its new one if it is renamed. */
const namesOf = (part) => [...new Set([part.name, asChanged(part).name])];
/** The route or destination that has or had this name. */
const named = (parts, name) => parts.find((part) => namesOf(part).includes(name));

module.exports = {
  ACKNOWLEDGE_WITHIN_MS,
  asChanged,
  DELIMITERS,
  named,
  namesOf,
  RECEIVER_TIMEOUT_MS,
  REPLY_TIMEOUT_MS,
  setupOf,
};
