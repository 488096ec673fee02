-- A route's share of the store's memory. It may hold no more than the store still has free, which leaves room for other
-- routes and for draining. History does not count, since it gives way.

-- @include ../../scripting/table.lua

-- What the store needs for one of each, about.
local BYTES = { openBatch = 450, sealedBatch = 1800, groupedBatch = 270, idempotencyKey = 46, dedupeKey = 42, takenFile = 150, interchange = 1100 }

-- What only time or an operator frees, and what cannot move to the spill.
local function lastingHoldings()
  local replies = 0
  for untilMs, bytes in pairs(route.keptReplies or none) do replies = replies + (tonumber(untilMs) > now and bytes or 0) end
  return {
    batches = call('HLEN', 'open') * BYTES.openBatch + counter('groupedBatches') * BYTES.groupedBatch
      + (call('ZCARD', 'pending') + call('ZCARD', 'held')) * BYTES.sealedBatch,
    deadLetters = counter('deadBytes'),
    idempotencyKeys = tableSize('idempotency') * BYTES.idempotencyKey,
    dedupeKeys = tableSize('seen') * BYTES.dedupeKey,
    replies = replies,
    files = counter('takenFiles') * BYTES.takenFile,
    interchanges = counter('openInterchanges') > 0
      and counter('openInterchanges') * BYTES.interchange + call('ZCARD', 'awaiting') * BYTES.sealedBatch or 0,
  }
end

local function sumOf(holdings)
  local sum = 0
  for _, bytes in pairs(holdings) do sum = sum + bytes end
  return sum
end

-- The bytes that the route holds, by kind.
local function holdings()
  local all = lastingHoldings()
  all.payloads, all.messages, all.bulks = counter('residentBytes'), counter('unsplitBytes'), counter('manifestBytes')
  return all
end

local function overShare(limits)
  return sumOf(holdings()) >= limits.memoryBytes - limits.usedBytes
end
