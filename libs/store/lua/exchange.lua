-- A delivery worker's one call for a destination: it settles the batches that it is done with, and claims more.
-- A lease has `slots`, which the destination's concurrency caps: the worker sends that many of its batches at a time.
--
-- Input: token, call, holding, pace, retry, settlements, slots (wanted), ahead (batches wanted for each slot), busy,
--        departures [{ id, sentMs }]: calls that have left and are not answered yet
-- Output: { lost }, or { leased, claims: [{ id, cancelled? }], slots, more, jobs, waitMs?, probes?, halted? } with
--         each claimed batch attached. `more` says that there are batches which this worker could not take, and
--         `halted` that it is to start none of those that it holds.

-- @include settle

local name, pace = input.pace.destination, input.pace
local ready = 'ready:' .. name
local lease = edit('lease:' .. input.token)
local hadLease = lease
lease = lease or { destination = name, slots = 0, held = {} }
local destination = editDestination(name)

local function heldCount()
  local count = 0
  for _, claim in pairs(lease.held) do count = count + (claim.kept and 0 or 1) end
  return count
end

local function setSlots(slots)
  destination.slots, lease.slots = destination.slots + slots - lease.slots, slots
end

-- Gives false for a batch that needs no call to the receiver.
local function claim(id, probe)
  local batch, entry = edit('batch:' .. id), { id = id }
  batch.attempts = batch.attempts + 1
  lease.held[id] = { probe = probe, skips = batch.skip }
  table.insert(lease.claims, entry)
  if batch.skip then return false end
  if batch.request then
    entry.cancelled = (read('request:' .. batch.request) or none).cancelled
    if entry.cancelled then return false end
    updateRequest({ id = batch.request, sealed = true })
  end
  if pace.rate then
    lease.held[id].call, lease.held[id].atMs = input.token .. input.call .. ':' .. #lease.claims, now
    call('ZADD', 'calls:' .. name, now + LONGEST_DEPARTURE_MS, lease.held[id].call)
    call('PEXPIRE', 'calls:' .. name, 2 * pace.rate.periodMs + 60000)
  end
  return true
end

local function claimReady()
  local held = heldCount()
  setSlots(math.min(lease.slots, held))
  local slots = math.max(input.busy, math.min(input.slots, pace.concurrency - destination.slots + lease.slots))
  local probe = inOutage(destination) or nil
  local room = input.slots > 0 and slots * (pace.rate and 1 or input.ahead) - held or 0
  local calls = callRoom(pace, destination)

  while room > 0 do
    local id = call('LPOP', 'skips:' .. name)
    if not id then break end
    claim(id)
    room = room - 1
  end
  while room > 0 and calls > 0 do
    -- Probes take the oldest and the newest batch in turn, so that batches which fail by themselves cannot hide a recovery.
    local ids = probe and (destination.probes or 0) % 2 == 1
      and call('ZRANGE', ready, now, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, 1)
      or dueIn(ready, now, math.min(room, calls))
    if #ids == 0 then break end
    callOnAll('ZREM', ready, ids)
    for _, id in ipairs(ids) do
      room = room - 1
      if claim(id, probe) then calls = calls - 1 end
    end
  end
  setSlots(math.min(slots, heldCount()))
end

if lease.call ~= input.call then
  lease.call, lease.claims = input.call, {}
  for _, departure in ipairs(input.departures) do noteDeparture(lease.held[departure.id], departure.sentMs, math.huge) end
  for _, settlement in ipairs(input.settlements) do settle(settlement, lease, destination) end
  publishAnswers()
  -- Only a store that was restored, or failed over without its latest writes, disagrees with the worker.
  if heldCount() ~= input.holding then
    endLease(input.token, none)
    return { lost = true }, {}
  end
  claimReady()
end
if next(lease.held) == nil then
  if hadLease then closeLease(input.token, lease) end
elseif not hadLease then
  startLease(input.token, lease)
end

local batches = {}
for at, entry in ipairs(lease.claims) do batches[at] = finalText('batch:' .. entry.id) end
local waiting = startable(pace)
local reply = {
  leased = next(lease.held) ~= nil, claims = lease.claims, slots = lease.slots, probes = destination.probes,
  more = waiting > 0, jobs = missingJobs('deliver.' .. name, waiting),
  halted = route.paused or (destination.blockedUntilMs or 0) > now or nil,
}
local _, firstMs = earliest(ready)
if firstMs and waiting == 0 then
  local calls, untilMs = callRoom(pace, destination)
  if calls > 0 or untilMs then reply.waitMs = math.max(firstMs, untilMs or 0) - now end
end
return reply, batches
