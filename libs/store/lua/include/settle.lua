-- Records what came of a claimed batch. A settlement is
--   id, step      finish (with state, releases, paged?, children?), continue, retry (with delayMs), hold, or keep
--   progress?     { delivered, dead, cancelled, bytes }: the items at its front that now have an outcome
--   deadPlaces?   text that lists all its items that have become dead letters
--   contact?      answered or failed: what was learnt of the receiver; with error?, retryAfterMs?
--   sentMs?       how long after its claim the call left, if one did
--   inTurn?       the children go one after the other, even where the destination keeps no order
--   refusedAlone? one item of a refused batch was refused by itself
--   events?, blobs?, retains?, letters?, requests?, parcels? (the ids to take out of the journal)

-- @include dead-letters
-- @include journal
-- @include leases
-- @include pacing
-- @include requests

local MOST_REFUSALS_IN_A_ROW, LONGEST_PROBE_GAP_MS = 10, 10000

-- Different batches that fail one after the other make an outage. One batch that keeps failing does not.
local function noteContact(settlement, batch, destination, claim)
  if settlement.contact == 'answered' then
    destination.streak, destination.probes = 0, nil
    if not (destination.failing and isFailing(destination.failing)) then destination.error, destination.failing = nil, nil end
    return
  end
  destination.error, destination.failing = settlement.error, (settlement.children or { settlement })[1].id
  destination.failures = (destination.failures or 0) + 1
  if settlement.retryAfterMs then
    destination.blockedUntilMs = math.max(destination.blockedUntilMs or 0, now + settlement.retryAfterMs)
  elseif not batch.failures then
    destination.streak = destination.streak + 1
  end
  batch.failures = (batch.failures or 0) + 1
  if claim.probe then destination.probes = (destination.probes or 0) + 1 end
  local gapMs = input.retry.delay * 2 ^ math.min(destination.probes or 0, 20)
  destination.probeAtMs = now + math.min(gapMs, input.retry.maxDelay, LONGEST_PROBE_GAP_MS)
end

-- A receiver that refuses everything is at fault itself, so what is left of the batch waits for an operator.
local function noteRefusal(family, settlement)
  local key = 'family:' .. family
  if not settlement.refusedAlone then
    if settlement.progress and settlement.progress.delivered > 0 then call('HDEL', key, 'refusals') end
    return
  end
  if call('HINCRBY', key, 'refusals', 1) < MOST_REFUSALS_IN_A_ROW then return end
  call('HDEL', key, 'refusals')
  for _, id in ipairs(call('HKEYS', key)) do
    local batch = edit('batch:' .. id)
    if batch.state == 'pending' and not batch.skip and (batch.previous or call('ZREM', 'ready:' .. batch.destination, id) == 1) then
      setHeld(id, batch, true)
      addEvent(batch, '{"event":"held","cause":"the receiver refused ten single items in a row"}')
    end
  end
end

local function noteProgress(batch, destination, progress)
  countBatch(batch, -1)
  batch.done = batch.done + progress.delivered + progress.dead + progress.cancelled
  batch.bytesLeft = batch.bytesLeft - progress.bytes
  countBatch(batch, 1)
  for _, name in ipairs({ 'delivered', 'dead', 'cancelled' }) do destination[name] = destination[name] + progress[name] end
  batch.failures = nil
end

-- Gives a claimed call its place in the rate's window, or without `sentMs` takes it out.
local function noteDeparture(claim, sentMs, arrivedByMs)
  if not claim or not claim.call then return end
  local calls = 'calls:' .. input.pace.destination
  if not sentMs then return call('ZREM', calls, claim.call) end
  local leftMs = math.min(now, claim.atMs + sentMs)
  call('ZADD', calls, math.min(arrivedByMs, leftMs + arrivalAllowanceMs(input.pace.rate)), claim.call)
end

local function settle(settlement, lease, destination)
  local id, step, claim = settlement.id, settlement.step, lease.held[settlement.id]
  if not claim then return end
  local batch = edit('batch:' .. id)

  noteDeparture(claim, settlement.sentMs, now + 1)
  if settlement.progress then noteProgress(batch, destination, settlement.progress) end
  batch.deadPlaces = settlement.deadPlaces or batch.deadPlaces
  if settlement.contact then noteContact(settlement, batch, destination, claim) end
  for _, text in ipairs(settlement.events or none) do addEvent(batch, text) end
  for _, upload in ipairs(settlement.blobs or none) do addBlob(upload) end
  for blob, count in pairs(settlement.retains or none) do retainBlob(blob, count) end
  for _, draft in ipairs(settlement.letters or none) do addDeadLetter(draft) end
  for _, news in ipairs(settlement.requests or none) do updateRequest(news) end
  if settlement.parcels then clearJournal(settlement.parcels) end
  if batch.family then noteRefusal(batch.family, settlement) end

  lease.held[id] = step == 'keep' and { kept = true } or nil
  if step == 'finish' then
    local previousId = id
    if settlement.inTurn then batch.chain = batch.chain or id end
    for _, child in ipairs(settlement.children or none) do
      child.chain, child.replaces = batch.chain, id
      addBatch(child, previousId)
      previousId, batch.children = child.id, batch.children or {}
      table.insert(batch.children, child.id)
    end
    finishBatch(id, batch, settlement.state, settlement.releases, settlement.paged)
    if destination.failing == id then destination.error, destination.failing = nil, nil end
  elseif batch.skip and step == 'retry' and claim.skips then
    call('ZADD', 'ready:' .. batch.destination, now + settlement.delayMs, id)
  elseif batch.skip and step ~= 'keep' then
    handBackBatch(id, batch)
  elseif step == 'hold' then
    setHeld(id, batch, true)
  elseif step == 'retry' then
    listIfFirst(id, batch, now + settlement.delayMs)
  elseif step == 'continue' then
    -- Attempt numbers name hidden files, so one is used again only if no earlier worker can still be about.
    if batch.attempts == 1 then batch.attempts = 0 end
    handBackBatch(id, batch)
  end
end
