-- Order per key. `order:<chain>` lists the unfinished batches and groups of one destination and key, and only the first
-- may be sent. A record counts the lists that it is `first` in, and has the others under `blocked`. Nothing is left of a
-- key once its list is empty.

-- @include ../../delivering/include/pacing.lua

local function isBehind(batch)
  return batch.blocked and not batch.first
end

-- Brings the state of a batch's or group's job in line with its record.
local function updateJob(id, batch, anew)
  local score
  if batch.state == 'held' then
    score = HELD
  elseif batch.state == 'pending' then
    score = batch.claim and CLAIMED or isBehind(batch) and not batch.skip and BEHIND or batch.notBeforeMs or 0
  end
  setJob(queueOf(batch.destination), id, score, anew)
end

local function countFirst(batch, change)
  local first = (batch.first or 0) + change
  batch.first = first > 0 and first or nil
end

local function setBlocked(batch, chain, blocked)
  batch.blocked = batch.blocked or {}
  batch.blocked[chain] = blocked or nil
  if not next(batch.blocked) then batch.blocked = nil end
end

local function setFirst(id, chain, isFirst)
  local batch = edit('batch:' .. id)
  setBlocked(batch, chain, not isFirst)
  countFirst(batch, isFirst and 1 or -1)
  updateJob(id, batch)
end

local function joinAtEnd(id, batch, chain)
  if call('RPUSH', 'order:' .. chain, id) == 1 then countFirst(batch, 1) else setBlocked(batch, chain, true) end
end

local function joinAtFront(id, batch, chain)
  if call('LPUSH', 'order:' .. chain, id) > 1 then setFirst(call('LINDEX', 'order:' .. chain, 1), chain, false) end
  countFirst(batch, 1)
end

local function leaveOrder(id, batch, chain)
  local key = 'order:' .. chain
  if batch.blocked and batch.blocked[chain] then
    call('LREM', key, 1, id)
    return setBlocked(batch, chain, false)
  end
  countFirst(batch, -1)
  -- Two are taken, so that the last of a key costs one command.
  local following = (call('LPOP', key, '2') or none)[2]
  if not following then return end
  call('LPUSH', key, following)
  setFirst(following, chain, true)
end
