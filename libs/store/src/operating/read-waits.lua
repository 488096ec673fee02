-- Reads what keeps each destination from making its next call.
--
-- Input: paces
-- Output: { now, destinations: { name: { limit?, untilMs?, error?, sending, sendingSinceMs? } } }. `limit` is
--         retry-after, outage or rate.

-- @include ../delivering/include/pacing.lua

local MOST_CLAIMS_READ = 20

local function sendingSinceMs(name)
  local oldestMs
  for _, id in ipairs(call('ZRANGE', 'jobs:' .. queueOf(name), CLAIMED, CLAIMED, 'BYSCORE', 'LIMIT', 0, MOST_CLAIMS_READ)) do
    local atMs = read('batch:' .. id).claim.atMs
    oldestMs = math.min(atMs, oldestMs or atMs)
  end
  return oldestMs
end

local destinations = {}
for _, pace in ipairs(input.paces) do
  local name = pace.destination
  local destination = read('destination:' .. name) or { streak = 0 }
  local room, untilMs, isOutage = callRoom(pace, destination)
  local isAsked = (destination.blockedUntilMs or 0) > now
  destinations[name] = {
    limit = isAsked and 'retry-after' or room <= 0 and not isOutage and 'rate' or inOutage(destination) and 'outage' or nil,
    untilMs = untilMs, error = destination.error, sending = sending(name), sendingSinceMs = sendingSinceMs(name),
  }
end
return { now = now, destinations = destinations }
