-- An operator's switches for a route.
--
-- Input: action, one of
--   flush   every batch that is open now is to be sealed
--   hurry   batches in backoff may be tried now. A receiver's Retry-After still holds.
--   retry   the same, whatever the receiver has asked for
-- token?, and isRecorded? to make an event of it
-- Output: { more }, if there are further batches in backoff. The caller promotes their jobs.

-- @include ../assigning/include/batches.lua
-- @include ./include/operations.lua

local MOST = 1000

local function operate()
  if input.isRecorded then emitAction(input.action == 'flush' and 'flush' or 'retry', {}) end
  if input.action == 'flush' then
    setOnRoute('flushMs', now)
    return {}
  end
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
end

return input.token and once(operate) or operate()
