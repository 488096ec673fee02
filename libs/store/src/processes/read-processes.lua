-- Reads what `report-process` has recorded.
--
-- Input: known (the ids whose descriptions the caller has)
-- Output: { now, reports: { id: { sinceMs, seenMs, left?, description? } } }

local known, reports = {}, {}
for _, id in ipairs(input.known) do known[id] = true end
local stored = call('HGETALL', 'reports')
for at = 1, #stored, 2 do
  local id, report = stored[at], cjson.decode(stored[at + 1])
  report.description = not known[id] and call('HGET', 'descriptions', id) or nil
  reports[id] = report
end
return { now = now, reports = reports }
