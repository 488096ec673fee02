-- Sealed batches.
--
-- state: pending <-> held, then delivered | dead | cancelled | replaced | discarded

-- @include ../../payloads/include/blobs.lua
-- @include ../../events/include/events.lua
-- @include ./order.lua

local MOST_EVENTS = 20

local function editDestination(name)
  local key = 'destination:' .. name
  if edit(key) then return read(key) end
  call('SADD', 'destinations', name)
  return write(key, { pending = 0, delivered = 0, held = 0, dead = 0, cancelled = 0, batches = 0, streak = 0 })
end

-- `text` is the event as JSON. The first few and the latest are kept, and the first of the latest counts those `omitted` before it.
local function addEvent(batch, text)
  batch.events = batch.events or {}
  table.insert(batch.events, { atMs = now, text = text })
  if #batch.events <= MOST_EVENTS then return end
  local removed = table.remove(batch.events, MOST_EVENTS / 2)
  batch.events[MOST_EVENTS / 2].omitted = (removed.omitted or 0) + 1
end

-- Adds what is left of a batch to the figures of its state, or with a sign of -1 takes it out of them.
local function countBatch(batch, sign)
  local destination, items = editDestination(batch.destination), sign * (batch.count - batch.done)
  destination[batch.state] = destination[batch.state] + items
  if batch.state == 'held' and items ~= 0 and destination.held == math.max(items, 0) then
    emit(items > 0 and 'held' or 'held-over', { destination = batch.destination })
  elseif batch.state == 'pending' then
    add('sealedItems', items)
    add('sealedBytes', sign * batch.bytesLeft)
    destination.sealedItems = (destination.sealedItems or 0) + items
    destination.sealedBytes = (destination.sealedBytes or 0) + sign * batch.bytesLeft
  end
end

local function isFailing(id)
  local batch = read('batch:' .. id) or none
  return batch.state == 'pending' and batch.failures and not batch.skip
end

-- A layout is kept for as long as a batch that was listed no later than its last use is.
local function useLayoutOf(head)
  setListed('layouts-used', string.match(head, '"layout":"([^"]+)"'), true)
end

local function listBatch(key, id, batch)
  setListed(key, id, true)
  useLayoutOf(batch.head)
end

local function setHeld(id, batch, held)
  countBatch(batch, -1)
  setListed(batch.state, id, false)
  batch.state, batch.failedJob = held and 'held' or 'pending', nil
  countBatch(batch, 1)
  listBatch(batch.state, id, batch)
end

-- Gives the first of `count` numbers for `{seq}`.
local function takeSeq(destinationName, count)
  local destination = editDestination(destinationName)
  destination.batches = destination.batches + count
  return destination.batches - count + 1
end

-- `draft` is { id, destination, head, count, bytes, chain?, each?, held?, seq?, control?, request?, family?, attempts?,
-- failures?, delayMs?, event?, pages?, retains?, replaces? }. The caller gives it its place in its key's order, and its job.
local function newBatch(draft)
  local id = draft.id
  local batch = write('batch:' .. id, {
    destination = draft.destination, head = draft.head, count = draft.count, bytesLeft = draft.bytes, chain = draft.chain,
    seq = draft.seq or takeSeq(draft.destination, draft.each and draft.count or 1), control = draft.control,
    request = draft.request, family = draft.family, failures = draft.failures, replaces = draft.replaces,
    state = draft.held and 'held' or 'pending', done = 0, attempts = draft.attempts or 0,
    notBeforeMs = draft.delayMs and now + draft.delayMs,
  })
  if draft.pages then callOnAll('RPUSH', 'pages:' .. id, draft.pages) end
  for blob, count in pairs(draft.retains or none) do retainBlob(blob, count) end
  if draft.event then addEvent(batch, draft.event) end
  if draft.family then call('HSET', 'family:' .. draft.family, id, 1) end
  countBatch(batch, 1)
  listBatch(batch.state, id, batch)
  return batch
end

local function addBatch(draft)
  local batch = newBatch(draft)
  if batch.chain then joinAtEnd(draft.id, batch, { batch.chain }) end
  updateJob(draft.id, batch)
end

-- Adds batches ahead of all others of their keys, in the order given.
local function addBatchesAtFront(drafts)
  local batches = {}
  for at, draft in ipairs(drafts) do batches[at] = newBatch(draft) end
  for at = #drafts, 1, -1 do
    if drafts[at].chain then joinAtFront(drafts[at].id, batches[at], drafts[at].chain) end
    updateJob(drafts[at].id, batches[at])
  end
end

-- Moves a finished batch to the history. A replaced one is needed to trace its items, so it waits for its parts.
local function retireBatch(id)
  while id do
    local batch = edit('batch:' .. id)
    if batch.children then
      batch.retired = (batch.retired or 0) + 1
      if batch.retired <= #batch.children then return end
    end
    listBatch('past:batches', id, batch)
    id = batch.replaces
  end
end

-- `releases` counts the rows, by blob, of the ranges in its head. Those of its pages are released a few at a time.
local function finishBatch(id, batch, state, releases, paged)
  countBatch(batch, -1)
  setListed(batch.state, id, false)
  if batch.chain then leaveOrder(id, batch, { batch.chain }) end
  if batch.fates then add('groupedBatches', -#batch.fates) end
  batch.state, batch.finishedMs, batch.chain, batch.claim, batch.error = state, now, nil, nil, nil
  updateJob(id, batch)
  for blob, count in pairs(releases) do releaseBlob(blob, count) end
  if paged then call('RPUSH', 'releasing', id) else retireBatch(id) end
  if batch.family then
    call('HDEL', 'family:' .. batch.family, id)
    local key = 'family:' .. batch.family
    if call('HLEN', key) == call('HEXISTS', key, 'refusals') then call('DEL', key) end
  end
end
