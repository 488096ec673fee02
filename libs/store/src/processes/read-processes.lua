-- Reads what `report-process` has recorded.
--
-- Input: known ({ id: revision } of the descriptions that the caller has)
-- Output: { now, reports: { id: { sinceMs, seenMs, left?, revision, version, versionMs, description? } } }

local reports = {}
local stored = call('HGETALL', 'reports')
for at = 1, #stored, 2 do
  local id, report = stored[at], cjson.decode(stored[at + 1])
  report.description = input.known[id] ~= (report.revision or 0) and call('HGET', 'descriptions', id) or nil
  reports[id] = report
end
return { now = now, reports = reports }
