-- Records a delivery worker's turn, and claims the next if anything is left.
--
-- Input: what `claim-batch` takes, with the `call` of the turn's claim, and
--   sentMs?      how long after the claim a call was sent, if one was
--   settlement?  for a batch, as `include/settle.lua` describes
--   group?       { fates, delivered?: { items, bytes, releases, deliveries, fileNames, outcomes (an attachment) },
--                leaving: [draft], settlements (of those that leave), finishedChains }
--   after        claim; yield (claim, unless other jobs wait); release; or keep, for a turn that goes on
-- Output: what to do next, as `include/claims.lua` describes, with the record attached; or the state `fenced`, `waiting`,
--         or `delayed` with waitMs. `recovered` says that an outage has ended.

-- @include ../assigning/include/groups.lua
-- @include ./include/settle.lua

local id, pace = input.job, input.pace
local batch = edit('batch:' .. id)
local claim = batch and batch.claim
if not batch or claim and claim.token ~= input.token then return { state = 'fenced' }, {} end
local destination = editDestination(batch.destination)
local wasOutage = inOutage(destination)

local function settleGroup(group)
  local delivered = group.delivered
  if delivered then
    noteProgress(batch, destination, { delivered = delivered.items, dead = 0, cancelled = 0, bytes = delivered.bytes })
    noteContact({ contact = 'answered' }, batch, destination)
    for blob, count in pairs(delivered.releases) do releaseBlob(blob, count) end
    clearJournal(delivered.deliveries)
    indexDelivered(id, delivered)
    local turn = call('RPUSH', 'members:' .. id, string.format('%d ', now) .. ARGV[delivered.outcomes + 1]) - 1
    setListed('delivered:' .. batch.destination, string.format('%s.%04d', id, turn), true)
    -- It is not purged while others wait.
    listBatch('past:batches', id, batch)
  end
  countBatch(batch, -1)
  for _, draft in ipairs(group.leaving) do batch.done, batch.bytesLeft = batch.done + draft.count, batch.bytesLeft - draft.bytes end
  countBatch(batch, 1)
  addBatchesAtFront(group.leaving)
  for _, settlement in ipairs(group.settlements) do settle(settlement, claim) end
  leaveOrder(id, batch, group.finishedChains)

  batch.fates = group.fates
  if batch.done == batch.count then return finishBatch(id, batch, 'delivered', none) end
  if input.after == 'keep' then return end
  batch.claim = nil
  endCleanTurn(batch)
  updateJob(id, batch)
end

local function nextStep(isRepeat)
  if batch.claim then return granted(batch) end
  -- The caller may be an old worker, whose count of the job's failures must not be recorded.
  if isRepeat and batch.state == 'held' then return { state = 'waiting' } end
  local state = stateWithoutClaim(batch)
  if state then return { state = state, probes = destination.probes } end
  if batch.notBeforeMs then return { state = 'delayed', waitMs = math.max(batch.notBeforeMs - now, 0), probes = destination.probes } end
  local yields = input.after == 'release' or input.after == 'yield' and due(pace.destination) > 1
  if yields or isRepeat then return { state = 'waiting' } end
  return claimBatch(id, batch, input.call + 1)
end

local isRepeat = not claim or claim.call ~= input.call
if not isRepeat then
  if input.after == 'keep' then claim.call = claim.call + 1 else noteDeparture(pace, claim, input.sentMs, now + 1) end
  if input.group then settleGroup(input.group) else settle(input.settlement, claim) end
  publishAnswers()
end
local reply = nextStep(isRepeat)
reply.recovered = wasOutage and not inOutage(destination) or nil
return reply, { finalText('batch:' .. id) }
