-- Order per key. Of the unfinished batches and groups of one destination and key, only the first may be sent. `firsts`
-- has that of each chain, and `behind:<chain>` lists the others, so a group takes few commands however many keys it has.
-- A record counts the chains that it is `first` in, and has the others under `blocked`. Nothing is left of an empty chain.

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

local function joinAtEnd(id, batch, chains)
  local firsts, count = {}, 0
  for at, first in ipairs(callOnAll('HMGET', 'firsts', chains)) do
    if first then
      call('RPUSH', 'behind:' .. chains[at], id)
      setBlocked(batch, chains[at], true)
    else
      firsts[2 * count + 1], firsts[2 * count + 2], count = chains[at], id, count + 1
    end
  end
  callOnAll('HSET', 'firsts', firsts)
  countFirst(batch, count)
end

local function joinAtFront(id, batch, chain)
  local first = call('HGET', 'firsts', chain)
  call('HSET', 'firsts', chain, id)
  countFirst(batch, 1)
  if not first then return end
  call('LPUSH', 'behind:' .. chain, first)
  setFirst(first, chain, false)
end

local function leaveOrder(id, batch, chains)
  local led, lists = {}, {}
  for _, chain in ipairs(chains) do
    if batch.blocked and batch.blocked[chain] then
      call('LREM', 'behind:' .. chain, 1, id)
      setBlocked(batch, chain, false)
    else
      led[#led + 1], lists[#lists + 1] = chain, prefix .. 'behind:' .. chain
    end
  end
  countFirst(batch, -#led)
  callOnAll('HDEL', 'firsts', led)
  if #lists == 0 or redis.call('EXISTS', unpack(lists)) == 0 then return end
  for at, chain in ipairs(led) do
    local following = redis.call('LPOP', lists[at])
    if following then
      call('HSET', 'firsts', chain, following)
      setFirst(following, chain, true)
    end
  end
end
