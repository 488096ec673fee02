-- An operator's switches for a route.
--
-- Input: action, one of
--   flush   every batch that is open now is to be sealed
--   hurry   batches in backoff may be tried now. A receiver's Retry-After still holds.
--   retry   the same, whatever the receiver has asked for
-- With `token`, the action is recorded as an event. For paused and resumed, which BullMQ carries out, that is all.
-- Output: { more }, if there are further batches in backoff. The caller promotes their jobs.

-- @include ../assigning/include/batches.lua
-- @include ./include/operations.lua

local MOST = 1000

local EVENTS = { flush = 'flushed', retry = 'backoff-ended', paused = 'paused', resumed = 'resumed' }
if input.token then once(function() return { emit(EVENTS[input.action], {}) } end) end
if input.action == 'paused' or input.action == 'resumed' then return end
if input.action == 'flush' then return setOnRoute('flushMs', now) end

local more = false
for _, name in ipairs(call('SMEMBERS', 'destinations')) do
  local destination = editDestination(name)
  destination.probes, destination.probeAtMs = nil, now
  if input.action == 'retry' then destination.blockedUntilMs = nil end
  local ids = call('ZRANGE', 'jobs:' .. queueOf(name), now + 1, '+inf', 'BYSCORE', 'LIMIT', 0, MOST)
  for _, id in ipairs(ids) do
    edit('batch:' .. id).notBeforeMs = nil
    call('ZADD', 'jobs:' .. queueOf(name), 0, id)
  end
  more = more or #ids == MOST
end
return { more = more }
