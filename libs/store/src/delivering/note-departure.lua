-- Gives a call that has left, and is not answered yet, its place in the window of the destination's rate.
--
-- Input: job, token, call, pace, sentMs (how long after its claim it left)

-- @include ./include/pacing.lua

local claim = (read('batch:' .. input.job) or none).claim
if claim and claim.token == input.token and claim.call == input.call then
  noteDeparture(input.pace, claim, input.sentMs, math.huge)
end
