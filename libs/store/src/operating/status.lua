-- Reads a route's figures at one instant.
--
-- Output: { route, holdings, openBatches, heldBatches, problems: [subject, text, ...], parked: [source, count, ...], due?, now,
--           oldestMs?, unassignedMs?, sealedMs? (when the oldest work of any kind, intake and pending batch began to wait),
--           destinations: { name: { ..., sending, due, heldBatches, outage, isProbed, nextMs?, oldestClaim? } } }
-- @include ../delivering/include/pacing.lua
-- @include ../payloads/include/share.lua

local CLAIMS_READ = 4

-- Ids sort by age, so a delivery that hangs is soon among the first that are claimed.
local function oldestClaim(name)
  local oldest
  for _, id in ipairs(call('ZRANGE', 'jobs:' .. queueOf(name), CLAIMED, CLAIMED, 'BYSCORE', 'LIMIT', 0, CLAIMS_READ)) do
    local batch = read('batch:' .. id) or none
    if batch.claim and (not oldest or batch.claim.atMs < oldest.atMs) then oldest = { atMs = batch.claim.atMs, bytes = batch.bytesLeft } end
  end
  return oldest
end

local destinations = {}
for _, name in ipairs(call('SMEMBERS', 'destinations')) do
  local destination = read('destination:' .. name)
  destination.sending, destination.due = sending(name), due(name)
  destination.heldBatches = destination.held > 0 and countJobs(queueOf(name), HELD) or 0
  destination.outage, destination.isProbed = isDown(destination), inOutage(destination)
  destination.nextMs = nextStartMs(queueOf(name))
  destination.oldestClaim = destination.sending > 0 and oldestClaim(name) or nil
  destinations[name] = destination
end

local _, undeliveredMs = earliest('undelivered')
local _, unassignedMs = earliest('unassigned')
return {
  route = route, destinations = destinations, due = read('due') or nil, now = now,
  holdings = holdings(), openBatches = call('HLEN', 'open'), problems = call('HGETALL', 'problems'),
  heldBatches = call('ZCARD', 'held'), parked = call('HGETALL', 'parked'),
  unassignedMs = unassignedMs, sealedMs = select(2, earliest('pending')),
  oldestMs = undeliveredMs and math.min(undeliveredMs, unassignedMs or now) or unassignedMs,
}
