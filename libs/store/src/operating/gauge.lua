-- Reads what an operator's call needs to know of the present.
--
-- Output: { now, purgedStamp?, flushMs?, oldestUnassignedMs?, oldestOpenMs? }

return {
  now = now, purgedStamp = route.purgedStamp, flushMs = route.flushMs,
  oldestUnassignedMs = select(2, earliest('unassigned')), oldestOpenMs = select(2, earliest('opened')),
}
