-- How many deliveries may start, leaving concurrency to BullMQ. `pace` is { destination, concurrency, rate? }.
--
-- A rate is a sliding window over the times at which calls reached the receiver. A call that is claimed may wait for
-- a token, a connection or the processor, so it counts as yet to come until its worker reports it sent. It then counts
-- from a little after that, or from its outcome if that is sooner.

-- @include ../../jobs/include/jobs.lua

local FAILURES_OF_AN_OUTAGE, LONGEST_DEPARTURE_MS = 5, 5000

local function queueOf(destinationName)
  return 'deliver.' .. destinationName
end

local function sending(destinationName)
  return countJobs(queueOf(destinationName), CLAIMED)
end

-- The jobs that could start now but for a cap.
local function due(destinationName)
  return countJobs(queueOf(destinationName), 0, now)
end

local function hasItems(destinationName)
  local destination = read('destination:' .. destinationName)
  return destination and destination.pending + destination.held > 0
end

-- So many different batches have failed in a row that only probes are sent.
local function inOutage(destination)
  return destination.streak >= FAILURES_OF_AN_OUTAGE
end

-- Operators are told of an outage also where too few batches are tried for that, as with one key or none.
local function isDown(destination)
  return destination.down or inOutage(destination)
end

-- Gives the number of calls that may start now. If none may, it also gives when to ask again, where that is known, and
-- true if that is because of an outage.
local function callRoom(pace, destination)
  if (destination.blockedUntilMs or 0) > now then return 0, destination.blockedUntilMs end
  local room = math.huge
  if inOutage(destination) then
    if destination.probeAtMs > now then return 0, destination.probeAtMs, true end
    if sending(pace.destination) > 0 then return 0, nil, true end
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

local function reserveCall(pace, claim)
  if not pace.rate then return end
  claim.reserved = claim.token .. claim.call
  call('ZADD', 'calls:' .. pace.destination, now + LONGEST_DEPARTURE_MS, claim.reserved)
  call('PEXPIRE', 'calls:' .. pace.destination, 2 * pace.rate.periodMs + 60000)
end

-- Gives a claim's call its place in the rate's window, or without `sentMs` takes it out.
local function noteDeparture(pace, claim, sentMs, arrivedByMs)
  if not claim.reserved then return end
  local calls = 'calls:' .. pace.destination
  if not sentMs then return call('ZREM', calls, claim.reserved) end
  local leftMs = math.min(now, claim.atMs + sentMs)
  call('ZADD', calls, math.min(arrivedByMs, leftMs + math.ceil(pace.rate.periodMs * 0.06)), claim.reserved)
end
