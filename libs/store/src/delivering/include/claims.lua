-- A claim is a delivery worker's hold on a batch or group, for one turn. BullMQ decides which worker has the job. The
-- store heeds only the latest claim, so a worker that wakes from a pause can do no harm.
--
-- What a worker is told to do next is { state }, where the state is one of
--   send     with the record attached. `cancelled` says that its caller has gone, `single` that only one call may be
--            made, and `idle` that workers are free
--   done, behind, held
--   limited  with waitMs: the destination's rate, its receiver's Retry-After or a former name's items allow no call
--   outage   with waitMs and error: only probes are sent, and it is not the next

-- @include ../../assigning/include/batches.lua
-- @include ../../operating/include/operations.lua
-- @include ../../accepting/include/requests.lua

local LONGEST_PROBE_GAP_MS, LONGEST_OUTAGE_WAIT_MS = 10000, 3600 * 1000
local FORMERS_WAIT_MS = 250

local function probeGapMs(destination)
  return math.min(input.retry.delay * 2 ^ math.min(destination.probes or 0, 20), input.retry.maxDelay, LONGEST_PROBE_GAP_MS)
end

-- A job that an outage defers for the first time returns for the next probe, so that batches which fail by themselves
-- cannot hide a recovery. The others spread out, so that only a few come back for each probe however many there are.
local function outageWaitMs(batch, destination, untilMs)
  local gapMs = probeGapMs(destination)
  local spreadMs = batch.turnedAway and math.min(due(batch.destination) * gapMs / 4, LONGEST_OUTAGE_WAIT_MS) or 0
  batch.turnedAway = true
  return math.ceil((untilMs and untilMs - now or gapMs) + input.chance * spreadMs)
end

local function releaseHold(id, batch, action)
  setHeld(id, batch, false)
  batch.failures, batch.notBeforeMs, batch.skip = nil, nil, action == 'skipped' or nil
  addAction(batch, { event = action })
end

-- `input.failures` counts how often the job has failed. If that has grown, a queue dashboard has retried it.
local function isRetriedInQueue(batch)
  return batch.failedJob and batch.failedJob.addedMs == input.addedMs and batch.failedJob.failures < input.failures
end

-- What a job is to do that gets no claim, for its record's state.
local function stateWithoutClaim(batch)
  if batch.state == 'held' then
    batch.failedJob = { addedMs = input.addedMs, failures = input.failures }
    return 'held'
  end
  return batch.state ~= 'pending' and 'done' or isBehind(batch) and not batch.skip and 'behind' or nil
end

local function granted(batch)
  local pace, claim = input.pace, batch.claim
  return {
    state = 'send', cancelled = claim.cancelled, single = claim.probe or pace.rate and true,
    idle = batch.fates and due(pace.destination) == 0 and sending(pace.destination) < pace.concurrency or nil,
  }
end

local function claimBatch(id, batch, callNumber)
  batch.claim, batch.notBeforeMs = nil, nil
  if batch.state == 'held' and isRetriedInQueue(batch) then releaseHold(id, batch, 'retried') end
  updateJob(id, batch)
  local state = stateWithoutClaim(batch)
  if state then return { state = state } end

  local destination = read('destination:' .. batch.destination)
  local claim = { token = input.token, call = callNumber, atMs = now, skips = batch.skip }
  claim.cancelled = batch.request and (read('request:' .. batch.request) or none).cancelled
  if not claim.skips and not claim.cancelled then
    for _, name in ipairs(input.formers or none) do
      if hasItems(name) then return { state = 'limited', waitMs = FORMERS_WAIT_MS } end
    end
    -- One that an operator wants tried now is held back by nothing but the rate.
    local room, untilMs, isOutage = callRoom(input.pace, batch.tryNow and { streak = 0 } or destination)
    if isOutage then
      return { state = 'outage', waitMs = outageWaitMs(batch, destination, untilMs), error = destination.error, probes = destination.probes }
    end
    if room <= 0 then return { state = 'limited', waitMs = untilMs - now } end
    if batch.request then updateRequest({ id = batch.request, sealed = true }) end
    claim.probe = inOutage(destination) or nil
    reserveCall(input.pace, claim)
  end
  claim.member = (batch.tryNow or none).member
  batch.claim, batch.attempts, batch.turnedAway, batch.tryNow = claim, batch.attempts + 1, nil, nil
  updateJob(id, batch)
  return granted(batch)
end
