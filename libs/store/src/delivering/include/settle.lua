-- Records what came of a claimed batch. A settlement is
--   id, step      finish (with state, releases, paged?, children?), continue, retry (with delayMs), or hold
--   progress?     { delivered, dead, cancelled, bytes }: the items at its front that now have an outcome
--   deadPlaces?   text that lists all its items that have become dead letters
--   fileNames?    those of its `deliveries`, if they were delivered
--   files?        text that names the files which a run has delivered in this attempt
--   contact?      answered or failed: what was learnt of the receiver; with error?, retryAfterMs?
--   inTurn?       the children go one after the other, even where the destination keeps no order
--   refusedAlone? one item of a refused batch was refused by itself
--   sent?         the interchanges that now await an acknowledgement
--   events?, blobs?, retains?, letters? (drafts of pages), requests?, deliveries? (the ids to take out of the journal)

-- @include ./claims.lua
-- @include ../../assigning/include/dead-letters.lua
-- @include ../../messages/include/file-index.lua
-- @include ./journal.lua
-- @include ../../acknowledgements/include/interchanges.lua

local MOST_REFUSALS_IN_A_ROW = 10
local DOWN_AFTER_MS, DOWN_AFTER_DEFERRALS_MS = 30 * 1000, 300 * 1000

-- Counts a failure towards the receiver being down. A batch that was failing before the receiver's last answer is at
-- fault itself, and so counts only once another has failed too. A Retry-After is no fault until it has gone on long.
local function noteMiss(batch, destination, error, isDeferral)
  if batch.failures and destination.streak == 0 and not destination.failingSinceMs then return end
  destination.failingSinceMs = destination.failingSinceMs or now
  if not isDeferral then
    destination.misses = (destination.misses or 0) + 1
    if not batch.failures then destination.streak = destination.streak + 1 end
  end
  local hasLasted = (destination.misses or 0) >= FAILURES_OF_AN_OUTAGE
    or now - destination.failingSinceMs >= (isDeferral and DOWN_AFTER_DEFERRALS_MS or DOWN_AFTER_MS)
  if destination.down or not hasLasted then return end
  destination.down = true
  emit('outage', { destination = batch.destination, error = error, sinceMs = destination.failingSinceMs })
end

local function noteContact(settlement, batch, destination, claim)
  if settlement.contact == 'answered' then
    if isDown(destination) then emit('recovered', { destination = batch.destination, sinceMs = destination.failingSinceMs }) end
    destination.streak, destination.probes, batch.error = 0, nil, nil
    destination.down, destination.misses, destination.failingSinceMs = nil, nil, nil
    if not (destination.failing and isFailing(destination.failing)) then destination.error, destination.failing = nil, nil end
    return
  end
  destination.error, destination.failing = settlement.error, (settlement.children or { settlement })[1].id
  destination.failures = (destination.failures or 0) + 1
  add('failures', 1)
  if settlement.retryAfterMs then
    destination.blockedUntilMs = math.max(destination.blockedUntilMs or 0, now + settlement.retryAfterMs)
  end
  noteMiss(batch, destination, settlement.error, settlement.retryAfterMs)
  batch.failures, batch.error = (batch.failures or 0) + 1, settlement.error
  if claim.probe then destination.probes = (destination.probes or 0) + 1 end
  destination.probeAtMs = now + probeGapMs(destination)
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
    if batch.state == 'pending' and not batch.skip and not batch.claim and id ~= settlement.id then
      setHeld(id, batch, true)
      addEvent(batch, '{"event":"held","cause":"the receiver refused ten single items in a row"}')
      updateJob(id, batch)
    end
  end
end

local function noteProgress(batch, destination, progress)
  countBatch(batch, -1)
  batch.done = batch.done + progress.delivered + progress.dead + progress.cancelled
  batch.bytesLeft = batch.bytesLeft - progress.bytes
  countBatch(batch, 1)
  for _, name in ipairs({ 'delivered', 'dead', 'cancelled' }) do destination[name] = destination[name] + progress[name] end
  add('delivered', progress.delivered)
  batch.failures, batch.error = nil, nil
end

-- Hidden files are named by attempt number, so a number is reused only if no earlier worker can still be running.
local function endCleanTurn(batch)
  if batch.attempts == 1 then batch.attempts = 0 end
end

local function replaceBatch(id, batch, settlement)
  batch.children = {}
  for at, child in ipairs(settlement.children) do
    child.chain, child.replaces, batch.children[at] = batch.chain or settlement.inTurn and id or nil, id, child.id
  end
  addBatchesAtFront(settlement.children)
  local first = read('batch:' .. batch.children[1])
  if first.failures then first.error = batch.error end
  -- An operator has skipped it during this attempt.
  for _, child in ipairs(batch.skip and batch.children or none) do
    read('batch:' .. child).skip = true
    call('SADD', 'skipped', child)
    updateJob(child, read('batch:' .. child))
  end
end

local function settle(settlement, claim)
  local id, step = settlement.id, settlement.step
  local batch = edit('batch:' .. id)
  local destination = editDestination(batch.destination)

  batch.claim = nil
  if settlement.progress then
    noteProgress(batch, destination, settlement.progress)
    batch.hasDelivered = batch.hasDelivered or settlement.progress.delivered > 0 or nil
  end
  batch.deadPlaces = settlement.deadPlaces or batch.deadPlaces
  indexDelivered(id, settlement)
  if settlement.sent then awaitAnswers(id, settlement.sent) end
  if settlement.files then call('RPUSH', 'files:' .. id, settlement.files) end
  if settlement.contact then noteContact(settlement, batch, destination, claim) end
  for _, text in ipairs(settlement.events or none) do addEvent(batch, text) end
  for _, upload in ipairs(settlement.blobs or none) do addBlob(upload) end
  for blob, count in pairs(settlement.retains or none) do retainBlob(blob, count) end
  for _, draft in ipairs(settlement.letters or none) do addDeadLetters(draft) end
  updateRequests(settlement.requests or none)
  if settlement.deliveries then clearJournal(settlement.deliveries) end
  if batch.family then noteRefusal(batch.family, settlement) end

  if step == 'finish' then
    if settlement.children then replaceBatch(id, batch, settlement) end
    finishBatch(id, batch, settlement.state, settlement.releases, settlement.paged)
    if batch.hasDelivered then setListed('delivered:' .. batch.destination, id, true) end
    batch.hasDelivered = nil
    if destination.failing == id then destination.error, destination.failing = nil, nil end
    if batch.skip then call('SREM', 'skipped', id) end
  elseif step == 'continue' then
    endCleanTurn(batch)
  elseif batch.skip and not claim.skips then
    -- An operator has skipped it during this attempt, so it neither waits nor is held.
  elseif step == 'hold' then
    setHeld(id, batch, true)
  else
    batch.notBeforeMs = now + settlement.delayMs
  end
  updateJob(id, batch)
end
