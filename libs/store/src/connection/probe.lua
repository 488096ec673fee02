-- Tries what Millrace and BullMQ need in scripts, so that a server which lacks any of it is refused at the start. It leaves
-- nothing behind. KEYS[1] is a key that holds nothing, and has a hash tag.
--
-- Output: for each thing that the server refuses, its name and the server's answer.

local key, missing = KEYS[1], {}
local other = key .. ':other'

-- In an order in which each finds its key empty or of its own type.
local COMMANDS = [[
TIME|PUBLISH key x|SCAN 0 COUNT 1|TYPE key|EXISTS key|GET key|MGET key|GETDEL key|STRLEN key|GETRANGE key 0 0|PTTL key
SET key 1|MSET key 1|INCR key|APPEND key x|SETRANGE key 0 x|PEXPIRE key 9000|PERSIST key|RENAME key other|UNLINK other
HSET key f 1|HMSET key f 1|HSETNX key f 1|HINCRBY key f 1|HGET key f|HMGET key f|HGETALL key|HKEYS key|HVALS key|HLEN key
HEXISTS key f|HRANDFIELD key|HSCAN key 0|HDEL key f|DEL key
RPUSH key x|LPUSH key x|LINDEX key 0|LSET key 0 x|LRANGE key 0 0|LLEN key|LPOS key x|LTRIM key 0 1|RPOPLPUSH key key|RPOP key|LPOP key 2
LREM key 0 x|DEL key
SADD key x|SMEMBERS key|SISMEMBER key x|SCARD key|SRANDMEMBER key|SPOP key|SREM key x|DEL key
ZADD key 0 x|ZINCRBY key 1 x|ZSCORE key x|ZMSCORE key x|ZCARD key|ZCOUNT key 0 1|ZRANGE key 0 1 BYSCORE|ZRANGEBYSCORE key 0 1
ZREVRANGE key 0 0|ZSCAN key 0|ZPOPMIN key|ZREM key x|ZREMRANGEBYSCORE key 0 1|ZREMRANGEBYRANK key 0 1|DEL key
XADD key 1-1 f x|XRANGE key - +|XLEN key|XDEL key 1-1|XTRIM key MAXLEN 0|DEL key]]

-- Only `key` is declared. Millrace and BullMQ both use further keys of the same slot.
local named = { key = key, other = other }
for line in string.gmatch(COMMANDS, '[^|\n]+') do
  local words = {}
  for word in string.gmatch(line, '%S+') do words[#words + 1] = named[word] or word end
  local reply = redis.pcall(unpack(words))
  if type(reply) == 'table' and reply.err then missing[#missing + 1] = { words[1], reply.err } end
end
for name, try in pairs({
  cjson = function() return cjson.encode({}) end,
  cmsgpack = function() return cmsgpack.pack({}) end,
  ['redis.sha1hex'] = function() return redis.sha1hex('') end,
}) do
  if not pcall(try) then missing[#missing + 1] = { name, 'ERR it is not there' } end
end
return missing
