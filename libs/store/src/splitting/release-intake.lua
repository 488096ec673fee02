-- Hands an intake back as of its last commit.
--
-- Input: job (the intake), token, parked?, acquitted?, delayMs?
-- Output: { behind? }, if it is to wait for its line to move up

-- @include ./include/intakes.lua

local id = input.job
local intake = edit('intake:' .. id)
if intake and intake.token == input.token then
  endClaim(id, intake)
  if input.acquitted then intake.crashes = 0 end
  offerToSplitters(id, intake, input.parked and not isHead(id, intake) and BEHIND or input.delayMs and now + input.delayMs)
end
return { behind = scoreOfJob('split', id) == BEHIND or nil }
