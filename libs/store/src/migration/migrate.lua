-- One bounded step of bringing a route from format 1 to format 2. A route without data is marked as format 2.
--
-- Every script of format 1 begins by reading the string `route`. The first step puts a hash in its place, so that such a
-- script can only fail from then on, even in a process that was frozen. The hash also records how far the migration is.
--
-- Input: migrator, finish? (what has to be done outside this route's keys is done)
-- Output: { next, paused?, destinations? }, where next is another `step`, a call with `finish`, `nothing`, or to `wait`
--         for another migrator

-- @include ../assigning/include/batches.lua
-- @include ../splitting/include/intakes.lua
-- @include ../accepting/include/idempotency.lua

local MOST, TURN_MS = 500, 5000

-- The jobs are added afterwards, by the check that adds any which are missing.
changedJobs = nil

local kind = call('TYPE', 'route').ok
if kind == 'none' then
  call('HSET', 'route', 'format', 2)
elseif kind == 'string' then
  call('RENAME', 'route', prefix .. 'figures')
  -- History starts now, since nothing says when the earlier items came.
  call('SET', 'history:counted', call('GET', 'figures'))
  for key, aside in pairs({ seen = 'old-seen', ['past:mended'] = 'old-mended' }) do
    if call('EXISTS', key) == 1 then call('RENAME', key, prefix .. aside) end
  end
  call('HSET', 'route', 'format', 1)
  return { next = 'step' }
end
if call('HGET', 'route', 'format') ~= '1' then return { next = 'nothing' } end
if (call('GET', 'migrator') or input.migrator) ~= input.migrator then return { next = 'wait' } end
call('SET', 'migrator', input.migrator, 'PX', TURN_MS)

-- Runs `migrate` on the next members of a sorted set. True if there were any.
local function stepThrough(key, migrate)
  local first = tonumber(call('HGET', 'route', key) or 0)
  local ids = call('ZRANGE', key, first, first + MOST - 1)
  for _, id in ipairs(ids) do migrate(id) end
  call('HINCRBY', 'route', key, #ids)
  return #ids > 0
end

-- The batches of a key were linked by `previous` and `next`, and `tails` had the last of each.
local function listOrders()
  local tails, left = call('HRANDFIELD', 'tails', MOST, 'WITHVALUES'), MOST
  for at = 1, #tails, 2 do
    local chain, id = tails[at], tails[at + 1]
    while id and left > 0 do
      local batch = edit('batch:' .. id)
      if batch.previous then
        call('LPUSH', 'behind:' .. chain, id)
        setBlocked(batch, chain, true)
      else
        joinAtFront(id, batch, chain)
      end
      id, left, batch.previous, batch.next = batch.previous, left - 1, nil, nil
    end
    if id then call('HSET', 'tails', chain, id) else call('HDEL', 'tails', chain) end
  end
  return #tails > 0
end

local function migrateBatch(id)
  local batch = edit('batch:' .. id)
  if batch.state == 'pending' then
    local destination = edit('destination:' .. batch.destination)
    destination.sealedItems = (destination.sealedItems or 0) + batch.count - batch.done
    destination.sealedBytes = (destination.sealedBytes or 0) + batch.bytesLeft
  end
  local dueMs = tonumber(call('ZSCORE', 'ready:' .. batch.destination, id)) or batch.notBeforeMs
  batch.notBeforeMs = dueMs and dueMs > now and dueMs or nil
  if batch.skip then call('SADD', 'skipped', id) end
  updateJob(id, batch)
end

local function listIfDelivered(id)
  local batch = read('batch:' .. id) or none
  if batch.state == 'delivered' or batch.state == 'replaced' and batch.done > 0 then
    call('ZADD', 'delivered:' .. batch.destination, string.format('%d', batch.finishedMs), id)
  end
end

-- For an intake, or one of its bulks or blobs.
local function listMessages(of)
  local id = string.match(of, '%-k(%w+)%-%d+$') or string.match(of, '%-k(%w+)%-%d+~') or of
  local intake = read('intake:' .. id)
  if intake and listIntake(id, intake) and intake.kind == 'files' and intake.state ~= 'claiming' then
    indexReceived(id, cjson.decode(call('GET', 'entries:' .. id)))
  end
end

local function migrateIntake(id)
  local intake = edit('intake:' .. id)
  listMessages(id)
  if intake.state == 'splitting' then endClaim(id, intake) end
  if intake.state == 'splitting' or intake.state == 'waiting' then offerToSplitters(id, intake) end
  intake.parked = nil
  if intake.kind == 'http' then intake.kind = 'pushed' end
  offerToRepository(id, intake, intake.assigned)
end

local function moveDedupeKeys()
  local entries = call('ZPOPMIN', 'old-seen', 4 * MOST)
  for at = 1, #entries, 2 do tableSet('seen', entries[at], string.format('%d', entries[at + 1])) end
  return #entries > 0
end

-- Each had a record `key:<hash>`, with longer hashes that begin as today's do.
local function moveIdempotencyKeys()
  local cursor = call('HGET', 'route', 'keys')
  if cursor == '0' then return false end
  local found = redis.call('SCAN', cursor or 0, 'MATCH', prefix .. 'key:*', 'COUNT', 4 * MOST)
  for _, key in ipairs(found[2]) do
    local first = cjson.decode(redis.call('GETDEL', key) or '{}')
    local intakeId, place = string.match(first.id or '', '%-m(%w+)%-(%d+)$')
    if intakeId then rememberKey(string.sub(key, -22, -9), intakeId, place, string.sub(first.digest, 1, 6)) end
  end
  call('HSET', 'route', 'keys', found[1])
  return found[1] ~= '0'
end

if listOrders() or stepThrough('pending', migrateBatch) or stepThrough('held', migrateBatch)
  or stepThrough('past:batches', listIfDelivered)
  or stepThrough('unassigned', migrateIntake) or moveDedupeKeys() or moveIdempotencyKeys()
  or stepThrough('undelivered', listMessages) or stepThrough('past:bulks', listMessages) then
  return { next = 'step' }
end
local destinations = call('SMEMBERS', 'destinations')
if not input.finish then return { next = 'finish', paused = route.paused, destinations = destinations } end

for _, token in ipairs(call('ZRANGE', 'leases', 0, -1)) do call('DEL', 'lease:' .. token) end
for _, name in ipairs(destinations) do
  edit('destination:' .. name).slots = nil
  for _, key in ipairs({ 'ready:', 'skips:', 'names:' }) do call('UNLINK', key .. name) end
end
for _, key in ipairs({ 'leases', 'unsplit:heads', 'unsplit:rest', 'control-numbers', 'migrator', 'route' }) do call('UNLINK', key) end
for _, id in ipairs(call('HKEYS', 'layouts')) do setListed('layouts-used', id, true) end
for _, name in ipairs({ 'paused', 'splitting', 'openIntake' }) do setOnRoute(name, nil) end
call('HSET', 'route', 'format', 2)
return { next = 'nothing' }
