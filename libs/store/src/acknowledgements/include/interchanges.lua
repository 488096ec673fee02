-- The interchanges that a route has sent under `acknowledgeWithin`. `records.ts` describes a record.
--
-- state: sending -> awaited -> overdue, and from any of them -> accepted <-> partial <-> rejected
--
-- One is open while it is awaited, or is a trouble that no operator has resolved. An open one keeps its batch and its
-- blobs, so that it can be sent again. Any other is listed to be forgotten.

-- @include ../../assigning/include/batches.lua

-- An answer is applied before its message is committed, so it has to match once more after a crash and a restart.
local LEAST_KEPT_MS = 15 * 60 * 1000
local UNSENT_KEPT_MS = 24 * 3600 * 1000

local function readInterchange(id)
  local text = call('HGET', 'interchanges', id)
  return text and cjson.decode(text)
end

local function isOpenInterchange(record)
  return record.state ~= 'sending' and record.state ~= 'accepted' and not record.resolved
end

local function listInterchange(command, id, record)
  if record.state == 'sending' then return end
  local list, place = record.state .. (record.resolved and '! ' or ' '), string.format(' %013d %s', record.atMs, id)
  local all, own = list .. '*' .. place, list .. record.partner .. place
  if command == 'ZADD' then call(command, 'interchange-lists', 0, all, 0, own) else call(command, 'interchange-lists', all, own) end
end

-- A part of a batch is traced through the batches that it replaces, so those are kept too.
local function keepBatches(id, sign)
  local batch = edit('batch:' .. id)
  while batch and (sign > 0 or batch.awaited) do
    batch.awaited = (batch.awaited or 0) + sign
    if batch.awaited == 1 and sign > 0 then listBatch('awaiting', id, batch) end
    if batch.awaited == 0 then
      setListed('awaiting', id, false)
      if batch.spared then listBatch('past:batches', id, batch) end
      batch.awaited, batch.spared = nil, nil
    end
    id = batch.replaces
    batch = id and edit('batch:' .. id)
  end
end

local function keepContent(record)
  if not read('batch:' .. record.batch) then return end
  for _, id in ipairs(record.blobs) do
    if not read('blob:' .. id) or call('EXISTS', 'trace:' .. bulkOfBlob(id)) == 0 then return end
  end
  for _, id in ipairs(record.blobs) do retainForAnswer(id) end
  keepBatches(record.batch, 1)
  record.keeps = true
end

local function releaseContent(record)
  for _, id in ipairs(record.blobs) do releaseForAnswer(id) end
  keepBatches(record.batch, -1)
  record.keeps = nil
end

local function troubleCounts(open)
  return { rejected = (open.rejected or 0) + (open.partial or 0), overdue = open.overdue or 0 }
end

local function countInterchange(before, record)
  local destination = editDestination(record.destination)
  destination.interchanges = destination.interchanges or { open = {}, ever = {}, sinceMs = {} }
  local counts = destination.interchanges
  local open, earlier = counts.open, troubleCounts(counts.open)
  for sign, one in pairs({ [-1] = before, [1] = record }) do
    if isOpenInterchange(one) then
      open[one.state] = (open[one.state] or 0) + sign
      add('openInterchanges', sign)
    end
  end
  if record.state ~= before.state then counts.ever[record.state] = (counts.ever[record.state] or 0) + 1 end
  for kind, count in pairs(troubleCounts(open)) do
    if (count > 0) ~= (earlier[kind] > 0) then
      counts.sinceMs[kind] = count > 0 and now or nil
      emit(count > 0 and kind or kind .. '-over', { destination = record.destination })
    end
  end
end

-- Stores a record with `changes`, in which false removes a field.
local function changeInterchange(id, record, changes)
  local before = { state = record.state, resolved = record.resolved }
  listInterchange('ZREM', id, record)
  for name, value in pairs(changes) do record[name] = value or nil end
  listInterchange('ZADD', id, record)
  if record.state ~= 'sending' then countInterchange(before, record) end

  local isOpen = isOpenInterchange(record)
  if isOpen and record.batch and not record.keeps then keepContent(record) end
  if not isOpen and record.keeps then releaseContent(record) end
  if record.state == 'awaited' then call('ZADD', 'answers-due', record.dueMs, id) else call('ZREM', 'answers-due', id) end
  if isOpen then
    call('ZREM', 'past:interchanges', id)
  else
    call('ZADD', 'past:interchanges', now + (record.batch and LEAST_KEPT_MS or UNSENT_KEPT_MS), id)
  end
  call('HSET', 'interchanges', id, cjson.encode(record))
end

-- `sent` is { withinMs, deliveries: [{ id, place? }] } of a batch that still has its rows. An answer may have come first.
local function awaitAnswers(batchId, sent)
  for _, delivery in ipairs(sent.deliveries) do
    local record = readInterchange(delivery.id)
    if record and not record.batch then
      changeInterchange(delivery.id, record, {
        state = record.state == 'sending' and 'awaited' or record.state,
        batch = batchId, place = delivery.place, sentMs = now, dueMs = now + sent.withinMs,
      })
    end
  end
end

local function markOverdue(most)
  local ids = dueIn('answers-due', now, most)
  for _, id in ipairs(ids) do changeInterchange(id, readInterchange(id), { state = 'overdue', overdueMs = now }) end
  return #ids == most
end

local function resolveInterchange(id, record, resolved)
  resolved.atMs, resolved.actor = now, input.actor
  changeInterchange(id, record, { resolved = resolved })
end
