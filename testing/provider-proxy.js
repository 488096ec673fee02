// Stands in front of a server, and refuses what a managed service is said to refuse. It changes requests only, and lets the
// server give every answer, so that they stay in order.
const { hash } = require('node:crypto');
const { once } = require('node:events');
const net = require('node:net');

/**
 * `missing` are commands that it does not know, and `notInScripts` those that scripts may not call. With `needsKey` it refuses
 * a script without a key. `info` has fields of INFO that it changes, or with null leaves out.
 */
const PROVIDERS = {
  'Azure Managed Redis and Redis Cloud': { notInScripts: ['info'], missing: ['wait', 'waitaof'] },
  ElastiCache: { missing: ['config', 'waitaof'], info: { aof_enabled: 0 } },
  'ElastiCache Serverless': {
    missing: ['config', 'wait', 'waitaof', 'acl'],
    needsKey: true,
    info: { aof_enabled: null, maxmemory_policy: null, maxmemory: null, used_memory: null },
  },
  MemoryDB: { missing: ['config', 'waitaof'], info: { aof_enabled: 0 } },
};

const STRICTEST = {
  ...PROVIDERS['ElastiCache Serverless'],
  notInScripts: ['info'],
};

const REFUSE = 'return redis.error_reply(ARGV[1])';
const CHANGE_INFO = `local info = redis.call('INFO', unpack(ARGV, 2))
for name, value in pairs(cjson.decode(ARGV[1])) do
  info = string.gsub(info, '\\n' .. name .. ':[^\\n]*', value == cjson.null and '' or '\\n' .. name .. ':' .. value .. '\\r')
end
return info`;

/** The first whole command in the bytes, and where it ends. */
function firstCommand(bytes) {
  let at = 0;
  const number = () => {
    const end = bytes.indexOf('\r\n', at);
    if (end < 0) return NaN;
    const value = Number(bytes.toString('latin1', at + 1, end));
    at = end + 2;
    return value;
  };
  const [count, words] = [number(), []];
  while (words.length < count) {
    const size = number();
    if (!(at + size + 2 <= bytes.length)) return undefined;
    words.push(bytes.subarray(at, at + size));
    at += size + 2;
  }
  return count > 0 ? { words, end: at } : undefined;
}

function encode(words) {
  const parts = words.map((word) => (Buffer.isBuffer(word) ? word : Buffer.from(String(word))));
  const framed = parts.flatMap((part) => [Buffer.from(`$${part.length}\r\n`), part, Buffer.from('\r\n')]);
  return Buffer.concat([Buffer.from(`*${parts.length}\r\n`), ...framed]);
}

/** Makes a script's `redis.call` and `redis.pcall` refuse those commands. */
function guarded(source, names) {
  const guard = `local server, refused = redis, { ${names.map((name) => `${name} = true`).join(', ')} }
local REFUSAL = 'ERR This Redis command is not allowed from script'
local redis = setmetatable({
  call = function(name, ...) if refused[string.lower(name)] then error(REFUSAL) end return server.call(name, ...) end,
  pcall = function(name, ...) return refused[string.lower(name)] and { err = REFUSAL } or server.pcall(name, ...) end,
}, { __index = server })
`;
  return source.replace(/^(#!.*\n)?/, (firstLine) => firstLine + guard);
}

async function startProviderProxy(server, { missing = [], notInScripts = [], needsKey = false, info }) {
  const sha = (text) => hash('sha1', text);
  const changedScripts = new Map();
  const refusal = (text) => ['EVAL', REFUSE, 0, text];

  function change(words) {
    const name = String(words[0]).toLowerCase();
    if (missing.includes(name)) return refusal(`ERR unknown command '${name}'`);
    if (name === 'info' && info) return ['EVAL', CHANGE_INFO, 0, JSON.stringify(info), ...words.slice(1)];
    if (name !== 'eval' && name !== 'evalsha') return words;
    if (needsKey && String(words[2]) === '0')
      return refusal('ERR Lua scripts without any input keys are not supported');
    if (name === 'evalsha') return [name, changedScripts.get(String(words[1])) ?? words[1], ...words.slice(2)];
    const source = guarded(String(words[1]), [...notInScripts, ...missing]);
    changedScripts.set(sha(words[1]), sha(source));
    return [name, source, ...words.slice(2)];
  }

  const sockets = new Set();
  const proxy = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ port: server.port, host: '127.0.0.1', noDelay: true });
    for (const socket of [client, upstream]) {
      sockets.add(socket.on('error', () => undefined));
      socket.on('close', () => (sockets.delete(socket), client.destroy(), upstream.destroy()));
    }
    upstream.pipe(client);
    let unread = Buffer.alloc(0);
    client.on('data', (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      for (let command; (command = firstCommand(unread)); unread = unread.subarray(command.end))
        upstream.write(encode(change(command.words)));
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `redis://127.0.0.1:${proxy.address().port}`,
    async stop() {
      for (const socket of sockets) socket.destroy();
      await once(proxy.close(), 'close');
    },
  };
}

module.exports = { PROVIDERS, startProviderProxy, STRICTEST };
