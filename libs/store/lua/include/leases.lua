-- A lease is a worker's hold on an intake or on some batches. Its process renews it every second. Once it has ended,
-- the store ignores whatever is sent under its token, so nothing rests on a worker knowing that it was too slow.

-- @include batches
-- @include intakes

local LEASE_MS = 5000

local function startLease(token, lease)
  call('ZADD', 'leases', now + LEASE_MS, token)
  if lease.intake then add('splitting', 1) end
  return write('lease:' .. token, lease)
end

local function closeLease(token, lease)
  if lease.intake then add('splitting', -1) end
  call('ZREM', 'leases', token)
  erase('lease:' .. token)
end

local function handBackBatch(id, batch)
  if batch.skip then call('RPUSH', 'skips:' .. batch.destination, id) else listIfFirst(id, batch, now) end
end

-- Hands back all that a lease holds. `how` is { expired?, parked?, acquitted?, delayMs? }.
local function endLease(token, how)
  local lease = read('lease:' .. token)
  if not lease then return end
  if lease.intake then
    local intake = edit('intake:' .. lease.intake)
    discardStaged(lease.intake, intake)
    if how.acquitted then intake.crashes = 0 end
    if how.expired then
      intake.crashes = intake.crashes + 1
      if intake.trying then intake.tries = intake.tries + 1 end
    end
    intake.trying, intake.parked, intake.released = nil, how.parked, true
    offerToSplitters(lease.intake, intake, how.delayMs and now + how.delayMs or intake.receivedMs)
  else
    local destination = editDestination(lease.destination)
    destination.slots = destination.slots - lease.slots
    for id in pairs(lease.held) do handBackBatch(id, read('batch:' .. id)) end
  end
  closeLease(token, lease)
end
