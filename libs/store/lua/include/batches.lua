-- Sealed batches. Those of one key form a chain through `previous` and `next`, and only the first is ever listed as
-- ready, so a waiting key holds no worker. Nothing is left of a key once its chain is empty.
--
-- state: pending <-> held, then delivered | dead | cancelled | replaced | discarded

-- @include blobs

local MOST_EVENTS = 20

local function editDestination(name)
  local key = 'destination:' .. name
  if edit(key) then return read(key) end
  call('SADD', 'destinations', name)
  return write(key, { pending = 0, delivered = 0, held = 0, dead = 0, cancelled = 0, batches = 0, slots = 0, streak = 0 })
end

-- `text` is the event as JSON. The first few and the latest are kept.
local function addEvent(batch, text)
  batch.events = batch.events or {}
  table.insert(batch.events, { atMs = now, text = text })
  if #batch.events > MOST_EVENTS then table.remove(batch.events, MOST_EVENTS / 2) end
end

-- Adds what is left of a batch to the figures of its state, or with a sign of -1 takes it out of them.
local function countBatch(batch, sign)
  local destination, items = editDestination(batch.destination), sign * (batch.count - batch.done)
  destination[batch.state] = destination[batch.state] + items
  if batch.state == 'pending' then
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

local function listIfFirst(id, batch, atMs)
  if batch.state == 'pending' and not batch.previous and not batch.skip then
    call('ZADD', 'ready:' .. batch.destination, atMs, id)
  end
end

local function setHeld(id, batch, held)
  countBatch(batch, -1)
  batch.state = held and 'held' or 'pending'
  countBatch(batch, 1)
  setListed('pending', id, not held)
  setListed('held', id, held)
end

-- `draft` is { id, destination, head, count, bytes, chain?, each?, held?, seq?, control?, request?, family?,
-- attempts?, failures?, delayMs?, event?, pages?, retains?, replaces? }. It goes to the end of its chain, or else right after `previousId`.
local function addBatch(draft, previousId)
  local id, destination = draft.id, editDestination(draft.destination)
  local batch = write('batch:' .. id, {
    destination = draft.destination, head = draft.head, count = draft.count, bytesLeft = draft.bytes,
    chain = draft.chain, seq = draft.seq, control = draft.control, request = draft.request, family = draft.family,
    failures = draft.failures, replaces = draft.replaces, state = 'pending', done = 0, attempts = draft.attempts or 0,
  })
  if not batch.seq then
    batch.seq, destination.batches = destination.batches + 1, destination.batches + (draft.each and draft.count or 1)
  end
  if draft.pages then callOnAll('RPUSH', 'pages:' .. id, draft.pages) end
  for blob, count in pairs(draft.retains or none) do retainBlob(blob, count) end
  if draft.event then addEvent(batch, draft.event) end
  if draft.family then call('HSET', 'family:' .. draft.family, id, 1) end

  if batch.chain then
    batch.previous = previousId or call('HGET', 'tails', batch.chain) or nil
    local previous = batch.previous and edit('batch:' .. batch.previous)
    if previous then batch.next, previous.next = previous.next, id end
    if batch.next then edit('batch:' .. batch.next).previous = id else call('HSET', 'tails', batch.chain, id) end
  end
  countBatch(batch, 1)
  if draft.held then setHeld(id, batch, true) else setListed('pending', id, true) end
  batch.notBeforeMs = draft.delayMs and now + draft.delayMs
  listIfFirst(id, batch, batch.notBeforeMs or now)
end

local function unchain(batch)
  if batch.previous then edit('batch:' .. batch.previous).next = batch.next end
  if batch.next then
    local following = edit('batch:' .. batch.next)
    following.previous = batch.previous
    listIfFirst(batch.next, following, following.notBeforeMs or now)
  elseif batch.previous then
    call('HSET', 'tails', batch.chain, batch.previous)
  else
    call('HDEL', 'tails', batch.chain)
  end
  batch.chain, batch.previous, batch.next = nil, nil, nil
end

-- Makes a finished batch history. One that was replaced leads to its items, so it waits until its parts are history too.
local function retireBatch(id)
  while id do
    local batch = edit('batch:' .. id)
    if batch.children then
      batch.retired = (batch.retired or 0) + 1
      if batch.retired <= #batch.children then return end
    end
    setListed('past:batches', id, true)
    id = batch.replaces
  end
end

-- `releases` counts the rows, by blob, of the ranges in its head. Those of its pages are released a few at a time.
local function finishBatch(id, batch, state, releases, paged)
  countBatch(batch, -1)
  setListed(batch.state, id, false)
  batch.state, batch.finishedMs = state, now
  if batch.chain then unchain(batch) end
  for blob, count in pairs(releases) do releaseBlob(blob, count) end
  if paged then call('RPUSH', 'releasing', id) else retireBatch(id) end
  if batch.family then
    call('HDEL', 'family:' .. batch.family, id)
    local key = 'family:' .. batch.family
    if call('HLEN', key) == call('HEXISTS', key, 'refusals') then call('DEL', key) end
  end
end
