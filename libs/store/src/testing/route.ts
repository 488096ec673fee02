import { hash } from 'node:crypto';
import { startValkey } from '../../../../testing/valkey';
import { startProviderProxy, STRICTEST } from '../../../../testing/provider-proxy';
import { connect } from '../connection/connect';
import { RouteKeys } from '../scripting/route-keys';

// A test file that imports this gets a server of its own, on which the route `orders` is empty before each test. It is
// reached through a proxy that refuses all that any managed service is known to refuse.

export const HOUR_MS = 3_600_000;

function rawScript(name, source) {
  return { name, source, sha: hash('sha1', source) };
}

const CLEAR = rawScript(
  'clear',
  `for _, key in ipairs(redis.call('KEYS', KEYS[1] .. '*')) do redis.call('DEL', key) end`,
);

const DUMP = rawScript(
  'dump',
  `local reads = {
    string = { 'GET' }, hash = { 'HGETALL' }, set = { 'SMEMBERS' }, list = { 'LRANGE', 0, -1 },
    zset = { 'ZRANGE', 0, -1, 'WITHSCORES' }, stream = { 'XRANGE', '-', '+' },
  }
  local keys = {}
  for _, key in ipairs(redis.call('KEYS', KEYS[1] .. '*')) do
    local kind = redis.call('TYPE', key).ok
    keys[string.sub(key, #KEYS[1] + 1)] = { kind, redis.call(reads[kind][1], key, unpack(reads[kind], 2)) }
  end
  return cjson.encode(keys)`,
);

const pairsOf = (flat, parse) =>
  Object.fromEntries(flat.flatMap((name, at) => (at % 2 ? [] : [[name, parse(flat[at + 1])]])));

const PARSERS = {
  string: (text) => (/^[[{]/.test(text) ? JSON.parse(text) : text),
  hash: (flat) => pairsOf(flat, String),
  zset: (flat) => pairsOf(flat, Number),
  set: (members) => members.sort(),
  list: (values) => values,
  stream: (entries) => entries.map(([, [, value]]) => value),
};

let server, proxy, connection;

export let routeKeys;

beforeAll(async () => {
  server = await startValkey({ args: ['--appendonly', 'no'] });
  const log = { info() {}, warn() {}, error() {} };
  proxy = await startProviderProxy(server, STRICTEST);
  connection = connect({ url: proxy.url, prefix: 'millrace', durability: 'provider' }, { log });
  routeKeys = new RouteKeys(connection, 'millrace', 'orders');
});
beforeEach(() => clear());
afterAll(async () => {
  await connection.close();
  await proxy.stop();
  await server.stop();
});

export async function clear() {
  await connection.run(CLEAR, routeKeys.prefix, []);
}

export function run(script, input, ...attach) {
  return routeKeys.run(script, input, { attach });
}

export function command(name, key, ...args) {
  return routeKeys.command(name, key, args);
}

/** Every key of the route, apart from what only the time of a call decides. Records are parsed, and a hash or sorted set is an object. */
export async function dump() {
  const keys = Object.entries(JSON.parse(await connection.run(DUMP, routeKeys.prefix, [])));
  const parsed = Object.fromEntries(keys.map(([key, [type, value]]) => [key, PARSERS[type](value)]));
  delete parsed.figures?.clock;
  delete parsed['history:ended'];
  return parsed;
}

export async function stored(key) {
  return (await dump())[key];
}

/** The names of the route's keys, each without what follows its first colon. */
export async function kindsOfKeys() {
  return [...new Set(Object.keys(await dump()).map((key) => key.split(':')[0]))].sort();
}

/** Gives what `call` answers, and fails if it changes any key. */
export async function withoutEffect(call) {
  const before = await dump();
  const reply = await call();
  expect(await dump()).toEqual(before);
  return reply;
}

/** Makes a call twice, as after a lost reply. The second must change nothing. Gives both replies. */
export async function twice(call) {
  return [await call(), await withoutEffect(call)];
}

/** The score of each job that a reply reports. */
export function reported({ jobs = [] }) {
  return Object.fromEntries(jobs.map(({ id, score }) => [id, score]));
}

/** Moves the times in sorted sets back by an hour. */
export async function age(...keys) {
  for (const key of keys) {
    for (const member of await command('zrange', key, 0, -1)) await command('zincrby', key, -HOUR_MS, member);
  }
}

/** Changes a record, for a state that only the passing of time leads to. */
export async function patch(key, change) {
  const record = await routeKeys.read(key);
  change(record);
  await command('set', key, JSON.stringify(record));
}
