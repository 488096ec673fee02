-- What every script starts with.
--
-- KEYS[1] is the prefix of the route's keys, which holds its hash tag. ARGV[1] is the input as JSON, and any further
-- arguments are attachments. A script's body returns a table, which the caller gets as JSON, and may return a list of
-- attachments after it.
--
-- Records are JSON strings. They are decoded once a call and written back at its end. cjson keeps 14 digits, which is
-- enough for times in milliseconds; text from users is only ever held here as JSON within a string.

local prefix = KEYS[1]
local input = cjson.decode(ARGV[1])
local now, nowMicroseconds
local none = {}

local function call(command, key, ...)
  return redis.call(command, prefix .. key, ...)
end

-- Runs a command on any number of values, since `unpack` fails near 8,000. Gives the replies that are lists, joined.
-- Without `key`, the values name their keys in full.
local function callOnAll(command, key, values)
  local replies = {}
  for first = 1, #values, 1000 do
    local last = math.min(first + 999, #values)
    local reply
    if key then reply = call(command, key, unpack(values, first, last)) else reply = redis.call(command, unpack(values, first, last)) end
    if type(reply) == 'table' then
      if #values <= 1000 then return reply end
      for _, value in ipairs(reply) do replies[#replies + 1] = value end
    end
  end
  return replies
end

-- The first member of a sorted set, and its score.
local function earliest(key)
  local entry = call('ZRANGE', key, 0, 0, 'WITHSCORES')
  return entry[1], tonumber(entry[2])
end

local function dueIn(key, untilMs, most)
  return call('ZRANGE', key, '-inf', untilMs, 'BYSCORE', 'LIMIT', 0, most)
end

local records, changed = {}, {}

local function read(key)
  if records[key] == nil then
    local text = call('GET', key)
    records[key] = text and cjson.decode(text)
  end
  return records[key]
end

-- Fetches the records `kind .. entry.id` in one command, for `read`.
local function readAll(kind, entries)
  local keys = {}
  for at, entry in ipairs(entries) do keys[at] = prefix .. kind .. entry.id end
  for at, text in ipairs(callOnAll('MGET', nil, keys)) do
    local key = kind .. entries[at].id
    if records[key] == nil then records[key] = text and cjson.decode(text) end
  end
end

local function write(key, record, lifeMs)
  records[key], changed[key] = record, lifeMs or true
  return record
end

local function edit(key)
  return read(key) and write(key, records[key])
end

local function erase(key)
  write(key, false)
end

local texts = {}

-- A record as JSON. It must not change afterwards.
local function finalText(key)
  texts[key] = texts[key] or cjson.encode(read(key))
  return texts[key]
end

local listings = {}

-- Adds an id to a sorted set with the present time, or takes it out, at the end of the call and in one command for all.
-- For sets that the same call does not read.
local function setListed(key, id, listed)
  listings[key] = listings[key] or {}
  listings[key][id] = listed
end

-- Set by a script that can change what a job should be. It gives those jobs, which go into the reply.
local changedJobs

local noteClock, endMinute

local function conclude(reply, attachments)
  if next(changed) then noteClock() end
  if changed.figures and endMinute then endMinute() end
  local score = string.format('%d', now)
  for key, ids in pairs(listings) do
    local added, removed = {}, {}
    for id, listed in pairs(ids) do
      if listed then added[#added + 1], added[#added + 2] = score, id else removed[#removed + 1] = id end
    end
    callOnAll('ZADD', key, added)
    callOnAll('ZREM', key, removed)
  end
  local lasting = {}
  for key, lifeMs in pairs(changed) do
    if not records[key] then
      call('DEL', key)
    elseif lifeMs == true then
      lasting[#lasting + 1], lasting[#lasting + 2] = prefix .. key, finalText(key)
    else
      call('SET', key, finalText(key), 'PX', string.format('%d', lifeMs))
    end
  end
  callOnAll('MSET', nil, lasting)
  reply = reply or {}
  reply.jobs = changedJobs and changedJobs() or reply.jobs
  if not attachments then return cjson.encode(reply) end
  table.insert(attachments, 1, cjson.encode(reply))
  return attachments
end

local routeName = string.match(prefix, '{([^{}]*)}:$')
local route = read('figures') or {}

local function counter(name)
  return route[name] or 0
end

local function setOnRoute(name, value)
  route[name] = value
  write('figures', route)
end

local function add(name, amount)
  setOnRoute(name, counter(name) + amount)
end

-- `now` never goes back, since deadlines and backoffs would then wait for as long again. When the server's clock is set
-- back, the route's runs `aheadMs` of it, and a tenth slower until they agree. `steps` counts the times that this happened.
local STEP_BACK_MS = 1000
local time = redis.call('TIME')
local serverMs = time[1] * 1000 + math.floor(time[2] / 1000)
local clock = route.clock or { atMs = serverMs, aheadMs = 0, steps = 0 }
local passedMs = serverMs - clock.atMs
clock = {
  atMs = serverMs, aheadMs = passedMs < 0 and clock.aheadMs - passedMs or math.max(0, clock.aheadMs - passedMs / 10),
  steps = clock.steps + (passedMs < -STEP_BACK_MS and 1 or 0),
}

local function timeOf(reading)
  return reading.atMs + math.floor(reading.aheadMs)
end

now = timeOf(clock)
nowMicroseconds = now * 1000 + time[2] % 1000

-- The first change of the figures in a minute lists them as they were until then, for `history/record-history.lua`.
if route.clock and timeOf(route.clock) < now - now % 60000 then
  function endMinute()
    local text = call('GET', 'figures')
    if text then call('RPUSH', 'history:ended', text) end
  end
end

function noteClock()
  if records.figures then setOnRoute('clock', clock) end
end
if passedMs < 0 then noteClock() end

-- Whether a key that was set to last `lifeMs` is there. The server keeps it for longer if its clock has been set back.
local function isUnexpired(key, lifeMs)
  local leftMs = call('PTTL', key)
  return leftMs ~= -2 and leftMs <= lifeMs
end

-- The time in microseconds as ten digits of base 36, and later than `previous`. Ids are made of these, so they sort by
-- age and do not come again after the store is emptied or restored.
local function stampAfter(previous)
  local value = math.max(nowMicroseconds, previous and tonumber(previous, 36) + 1 or 0)
  local stamp = ''
  for _ = 1, 10 do
    local digit = value % 36
    stamp = string.sub('0123456789abcdefghijklmnopqrstuvwxyz', digit + 1, digit + 1) .. stamp
    value = (value - digit) / 36
  end
  return stamp
end
