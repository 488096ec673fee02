-- Records the send time of a call that is not answered yet in the window of the destination's rate limit.
--
-- Input: job, token, call, pace, sentMs (how long after its claim it was sent)

-- @include ./include/pacing.lua

local claim = (read('batch:' .. input.job) or none).claim
if claim and claim.token == input.token and claim.call == input.call then
  noteDeparture(input.pace, claim, input.sentMs, math.huge)
end
