-- Reads how many calls each destination's rate, Retry-After or outage allows now.
--
-- Input: paces
-- Output: { room: { destination: calls } }, without those that have no such limit.

-- @include ../delivering/include/pacing.lua

local room = {}
for _, pace in ipairs(input.paces) do
  local calls = callRoom(pace, read('destination:' .. pace.destination) or { streak = 0 })
  room[pace.destination] = calls < math.huge and calls or nil
end
return { room = room }
