const { asChanged, DELIMITERS, RECEIVER_TIMEOUT_MS, REPLY_TIMEOUT_MS } = require('./setup');
const { tradeRoutesOf } = require('./trading/routes');

const READ_SETTINGS = { csv: { delimiter: ',' }, xml: { path: '/all/item' } };
/** Every X12 destination sends to this one partner. */
const X12 = {
  map: {
    type: '"810"',
    version: '"004010"',
    segments: '[{ "tag": "REF", "REF01": $string(n), "REF02": key, "REF03": $string(amount), "REF04": code }]',
  },
  write: { format: 'x12', envelope: { sender: 'HUB', receiver: 'ACME' } },
};

/** Every reload replaces these routes, and the trading partners'. It leaves the others alone. */
const RELOADED = ['lines', 'prices', 'orders'];

const retryOf = (revision) => ({ delay: `${200 + revision}ms`, maxDelay: '1s' });

function writingOf(format, revision) {
  if (format === 'x12') return X12;
  if (format !== 'csv') return { write: format && { format } };
  return {
    map: { n: 'n', key: 'key', amount: 'amount', code: 'code' },
    write: { format, delimiter: DELIMITERS[revision] },
  };
}

function targetOf({ kind, folder, staging, reply }, firstName, { receiver, partner }) {
  if (kind === 'folder') return { path: `${folder}/${firstName}` };
  if (kind === 'sftp') return { ...partner.inbox.settings, path: partner.inbox.root, staging };
  const results = reply && { each: '$', ok: 'n >= 0' };
  return { url: `${receiver.url}/${firstName}`, timeout: `${RECEIVER_TIMEOUT_MS}ms`, results };
}

function destinationOf(destination, firstName, servers, revision) {
  const { kind, lanes, count, window = '500ms', concurrency, rate, reply, holds, format } = destination;
  return {
    when: lanes?.map((lane) => `lane = "${lane}"`).join(' or '),
    key: reply ? undefined : 'key',
    batch: count && { count, window: reply ? '50ms' : window },
    ...writingOf(format, revision),
    concurrency,
    rate: rate && `${rate.count}/${rate.periodMs}ms`,
    retry: retryOf(RELOADED.includes(destination.route) ? revision : 0),
    onRefusal: holds && 'hold',
    [kind]: targetOf(destination, firstName, servers),
  };
}

function sourcesOf({ mailbox, after, http }, firstName, { partner }) {
  const place =
    mailbox === 'sftp'
      ? { ...partner.mailbox.settings, path: partner.mailbox.root, every: '300ms' }
      : { path: `in/${firstName}`, every: '150ms' };
  return [mailbox && { [mailbox]: { ...place, settle: '100ms', after } }, http && { http: {} }].filter(Boolean);
}

/** The first configuration of a seed, or with `changed` its second, at a `revision`. `servers` are `{ receiver, partner }`. */
function configOf({ setup, squeeze }, servers, { changed = false, revision = 0 } = {}) {
  const byName = (parts, settingsOf) =>
    Object.fromEntries(
      parts.map((first) => {
        const part = changed ? asChanged(first) : first;
        const replaces = part.name === first.name ? undefined : first.name;
        return [part.name, { replaces, ...settingsOf(part, first.name, servers, revision) }];
      }),
    );
  const routeOf = (route, firstName) => ({
    from: sourcesOf(route, firstName, servers),
    read: { format: route.format, ...READ_SETTINGS[route.format] },
    dedupe: route.dedupe && { key: 'n' },
    reply: route.reply && { destination: route.reply, timeout: `${REPLY_TIMEOUT_MS}ms` },
    ...(route.mailbox && {
      ceiling: setup.ceiling,
      perJob: 3,
      backlog: squeeze === 'small backlog' ? { items: 3000 } : undefined,
    }),
    to: byName(
      setup.destinations.filter((destination) => destination.route === firstName),
      destinationOf,
    ),
  });
  const routes = setup.routes.filter(({ temporary }) => !temporary || revision === 1);
  const ofTrades = setup.trades.map((trade) => tradeRoutesOf(trade, setup, servers, retryOf(revision)));
  return {
    store: squeeze === 'small store' ? { memory: '16MiB', spill: { folder: { path: 'spill' } } } : {},
    routes: Object.assign(byName(routes, routeOf), ...ofTrades),
  };
}

module.exports = { configOf };
