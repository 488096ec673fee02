-- Hears which queues have just been paused or resumed. One that an operator has switched back meanwhile is to be set again.
--
-- Input: applied: { destination: paused }
-- Output: { unapplied: { destination: paused } }

local unapplied = route.unappliedPauses or {}
for name, paused in pairs(input.applied) do
  local wanted = call('HGET', 'pauses', name) == 'true'
  if wanted == paused then unapplied[name] = nil else unapplied[name] = wanted end
end
setOnRoute('unappliedPauses', next(unapplied) and unapplied or nil)
return { unapplied = unapplied }
