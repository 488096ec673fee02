-- Stores a group of pushed messages in the open intake of their partition's line: all of them, or none.
--
-- Input: writer, call, line, source, count, bytes, lastBytes, limits, paces, lingerMs,
--        keys?   [{ at, first, key, digest }] for the requests that have an Idempotency-Key, each with its first message
--        names?  [{ at, name }] for the messages that are uploaded files
--        reply?  { secret, wait?: { timeoutMs, most, pace, perCall } }
--        cursor? { from?, to }: the line's cursor must stand at `from`, and is set to `to`
-- Attachment: the messages, as one frame.
-- Output: { intake, first } if stored; else { known: [{ at, id, digest }] }, { room } or { cursorMoved }.

-- @include ../splitting/include/intakes.lua
-- @include ../payloads/include/limits.lua
-- @include ../delivering/include/pacing.lua
-- @include ./include/idempotency.lua

-- A little less than a bulk, so that a full intake seldom makes two.
local FULL_MESSAGES, FULL_BYTES, OPEN_MS = 4000, 960 * 1024, 1000
local MEMO_LIFE_MS = 10 * 60 * 1000

-- A writer has one call in flight, so its latest is the only one that can come again.
local memo = read('writer:' .. input.writer)
if memo and memo.call == input.call then return memo.reply end

if input.cursor and (call('HGET', 'cursors', input.line) or nil) ~= input.cursor.from then return { cursorMoved = true } end

local known = {}
for _, entry in ipairs(input.keys or none) do
  local id, digest = firstUseOf(entry.key)
  local request = id and input.reply and read('request:' .. id)
  if id and not (request and request.cancelled) then known[#known + 1] = { at = entry.at, id = id, digest = digest } end
end
if #known > 0 then return { known = known } end

-- When the backlog may next shrink: no sooner than some destination is tried again.
local function nextDeliveryMs()
  local soonest
  for _, pace in ipairs(input.paces) do
    if sending(pace.destination) > 0 then return now end
    local atMs = nextStartMs(queueOf(pace.destination))
    if atMs then
      atMs = math.max(atMs, now, select(2, callRoom(pace, read('destination:' .. pace.destination))) or 0)
      soonest = math.min(soonest or atMs, atMs)
    end
  end
  return soonest or now
end

-- How many more callers may wait, and still stand a chance under the destination's rate.
local function waitingRoom(wait)
  local waiting, rate = call('ZCOUNT', 'waiting', now, '+inf'), wait.pace.rate
  local room, limit = wait.most - waiting, 'waiting'
  if rate then
    local sinceMs = now + wait.timeoutMs % rate.periodMs - rate.periodMs
    local calls = (math.floor(wait.timeoutMs / rate.periodMs) + 1) * rate.count
      - call('ZCOUNT', 'calls:' .. wait.pace.destination, sinceMs, '+inf')
    local underWay = sending(wait.pace.destination)
    local chances = calls * wait.perCall - math.max(0, waiting - underWay * wait.perCall)
    if chances < room then
      local _, oldestMs = earliest('calls:' .. wait.pace.destination)
      return chances, 'pace', math.min(oldestMs or now, now) + rate.periodMs - wait.timeoutMs
    end
  end
  return room, limit
end

local room, wait = intakeRoom(input.limits), input.reply and input.reply.wait
if wait then
  local callers, limit, untilMs = waitingRoom(wait)
  if callers < room.messages then room.messages, room.limit, room.untilMs = math.max(callers, 0), limit, untilMs end
end
if input.count > room.messages or input.bytes - input.lastBytes >= room.bytes then
  room.waitMs = (room.untilMs or nextDeliveryMs()) - now
  return { room = room }
end

local id = call('LINDEX', 'line:' .. input.line, -1)
local intake = id and read('intake:' .. id).open and edit('intake:' .. id)
local reply = {}
if not intake or intake.receivedMs + OPEN_MS < now then
  id, intake = newIntake({ kind = 'pushed', open = true, line = input.line, source = input.source, requests = input.reply and true })
  -- Under steady traffic an intake stays open for a moment, so that a job carries many messages. After a lull it does not.
  intake.closesMs = counter('lastClosesMs') + input.lingerMs < now and now or now + input.lingerMs
  offerToSplitters(id, intake)
  setOnRoute('pushedLine', input.line)
  setOnRoute('lastClosesMs', intake.closesMs)
else
  call('SADD', 'grown', id)
end
reply.intake, reply.first = id, intake.count
call('RPUSH', 'frames:' .. id, ARGV[2])
addMessages(intake, input.count, input.bytes)
add('messages', input.count)
spendRate(input.limits, input.count)
if intake.count >= FULL_MESSAGES or intake.bytes >= FULL_BYTES then intake.open = nil end
if input.cursor then call('HSET', 'cursors', input.line, input.cursor.to) end

local function messageId(at)
  return routeName .. '-m' .. id .. '-' .. (reply.first + at)
end

local function keepAnswer(at)
  write('request:' .. messageId(at), { left = 0, keep = input.reply.secret })
end

if input.reply then
  local waiting, untilMs = {}, wait and string.format('%d', now + wait.timeoutMs)
  for at = 0, input.count - 1 do
    if wait then waiting[2 * at + 1], waiting[2 * at + 2] = untilMs, messageId(at) else keepAnswer(at) end
  end
  callOnAll('ZADD', 'waiting', waiting)
end
local uploads = {}
for at, entry in ipairs(input.names or none) do
  intake.named = true
  call('HSET', 'names:' .. id, reply.first + entry.at, entry.name)
  uploads[at] = { 'm' .. id .. '-' .. (reply.first + entry.at), entry.name }
end
indexFiles(id, uploads)
for _, entry in ipairs(input.keys or none) do
  rememberKey(entry.key, id, reply.first + entry.first, entry.digest)
  if input.reply then keepAnswer(entry.first) end
end
write('writer:' .. input.writer, { call = input.call, reply = reply }, MEMO_LIFE_MS)
return reply
