-- Reads a route's figures at one instant.
--
-- Output: { route, holdings, openBatches, heldBatches, oldestMs?, problems: [subject, text, ...], parked: [source, count, ...], now,
--           destinations: { name: { ..., sending, due, outage, nextMs? } } }
-- @include ../delivering/include/pacing.lua
-- @include ../payloads/include/share.lua

local destinations = {}
for _, name in ipairs(call('SMEMBERS', 'destinations')) do
  destinations[name] = read('destination:' .. name)
  destinations[name].sending, destinations[name].due = sending(name), due(name)
  destinations[name].outage = inOutage(destinations[name])
  destinations[name].nextMs = nextStartMs(queueOf(name))
end

local _, undeliveredMs = earliest('undelivered')
local _, unassignedMs = earliest('unassigned')
return {
  route = route, destinations = destinations, now = now,
  holdings = holdings(), openBatches = call('HLEN', 'open'), problems = call('HGETALL', 'problems'),
  heldBatches = call('ZCARD', 'held'), parked = call('HGETALL', 'parked'),
  oldestMs = undeliveredMs and math.min(undeliveredMs, unassignedMs or now) or unassignedMs,
}
