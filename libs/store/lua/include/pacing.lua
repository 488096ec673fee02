-- How many deliveries may start. `pace` is { destination, concurrency, rate? }.
--
-- A rate is a sliding window over the times at which calls reached the receiver. A call that is claimed may wait for
-- a token, a connection or the processor, so it counts as yet to come until its worker says when it left. It then counts
-- from a little after that, or from its outcome if that is sooner.

local FAILURES_OF_AN_OUTAGE, LONGEST_DEPARTURE_MS = 5, 5000

local function inOutage(destination)
  return destination.streak >= FAILURES_OF_AN_OUTAGE
end

local function arrivalAllowanceMs(rate)
  return math.ceil(rate.periodMs * 0.06)
end

-- Gives the number of calls that may start now, leaving concurrency aside, and if none may, when to ask again.
local function callRoom(pace, destination)
  if route.paused then return 0 end
  if (destination.blockedUntilMs or 0) > now then return 0, destination.blockedUntilMs end
  local room = math.huge
  if inOutage(destination) then
    if destination.probeAtMs > now then return 0, destination.probeAtMs end
    if destination.slots > 0 then return 0 end
    room = 1
  end
  if pace.rate then
    local calls = 'calls:' .. pace.destination
    call('ZREMRANGEBYSCORE', calls, '-inf', now - pace.rate.periodMs - 1)
    room = math.min(room, pace.rate.count - call('ZCARD', calls))
    if room <= 0 then return 0, math.min(now, (select(2, earliest(calls)))) + pace.rate.periodMs + 1 end
  end
  return room
end

-- The batches that a worker could start on now.
local function startable(pace)
  local destination = read('destination:' .. pace.destination)
  if not destination then return 0 end
  local due = call('ZCOUNT', 'ready:' .. pace.destination, '-inf', now)
  return math.min(due, due > 0 and callRoom(pace, destination) or 0) + call('LLEN', 'skips:' .. pace.destination)
end
