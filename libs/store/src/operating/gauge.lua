-- Reads what an operator's call needs to know of the present.
--
-- Output: { now, usedBytes, deadEver, purgedStamp?, flushMs?, oldestUnassignedMs?, oldestOpenMs? }

-- @include ../payloads/include/limits.lua

return {
  now = now, usedBytes = usedMemory(), deadEver = counter('deadEver'), purgedStamp = route.purgedStamp, flushMs = route.flushMs,
  oldestUnassignedMs = select(2, earliest('unassigned')), oldestOpenMs = select(2, earliest('opened')),
}
