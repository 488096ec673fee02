const CEILING = 6;
const RECEIVER_TIMEOUT_MS = 3000;
const REPLY_TIMEOUT_MS = 4000;

/** What each destination takes, and its caps: both the configuration and the audit come from this. */
const DESTINATIONS = [
  { route: 'lines', name: 'files', kind: 'folder', count: 2000 },
  { route: 'lines', name: 'slips', kind: 'folder', lanes: ['slip'] },
  { route: 'lines', name: 'calls', kind: 'http', lanes: ['call', 'refused'], count: 100, concurrency: 2 },
  { route: 'lines', name: 'pings', kind: 'http', lanes: ['ping'], concurrency: 3, rate: { count: 40, periodMs: 2000 } },
  { route: 'envelopes', name: 'sets', kind: 'folder', count: 1000 },
  { route: 'prices', name: 'erp', kind: 'http', count: 10, concurrency: 2, reply: true },
];

function destinationOf({ name, kind, lanes, count, concurrency, rate, reply }, receiverUrl) {
  const http = { url: `${receiverUrl}/${name}`, timeout: `${RECEIVER_TIMEOUT_MS}ms` };
  if (reply) http.results = { each: '$', ok: 'n >= 0' };
  return {
    when: lanes?.map((lane) => `lane = "${lane}"`).join(' or '),
    key: reply ? undefined : 'key',
    batch: count && { count, window: reply ? '50ms' : '500ms' },
    concurrency,
    rate: rate && `${rate.count}/${rate.periodMs}ms`,
    retry: { delay: '200ms', maxDelay: '1s' },
    [kind]: kind === 'http' ? http : { path: `out/${name}` },
  };
}

function configOf({ formats, squeeze }, receiverUrl) {
  const settings = { csv: { delimiter: ',' }, xml: { path: '/all/item' } };
  const route = (name) => ({
    read: { format: formats[name], ...settings[formats[name]] },
    to: Object.fromEntries(
      DESTINATIONS.filter((to) => to.route === name).map((to) => [to.name, destinationOf(to, receiverUrl)]),
    ),
  });
  const withMailbox = (name) => ({
    ...route(name),
    from: [{ folder: { path: `in/${name}`, every: '150ms', settle: '100ms' } }, { http: {} }],
    ceiling: CEILING,
    perJob: 3,
    backlog: squeeze === 'small backlog' ? { items: 3000 } : undefined,
  });
  return {
    store: squeeze === 'small store' ? { memory: '16MiB', spill: { folder: { path: 'spill' } } } : {},
    routes: {
      lines: withMailbox('lines'),
      envelopes: withMailbox('envelopes'),
      prices: {
        ...route('prices'),
        from: [{ http: {} }],
        reply: { destination: 'erp', timeout: `${REPLY_TIMEOUT_MS}ms` },
      },
    },
  };
}

module.exports = { CEILING, configOf, DESTINATIONS, RECEIVER_TIMEOUT_MS, REPLY_TIMEOUT_MS };
