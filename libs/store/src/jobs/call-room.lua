-- Reads how many calls each destination's rate, Retry-After or outage allows now, and how full the route's shard is.
--
-- Input: paces
-- Output: { usedBytes, room: { destination: calls } }, without those that have no such limit.

-- @include ../payloads/include/limits.lua
-- @include ../delivering/include/pacing.lua

local room = {}
for _, pace in ipairs(input.paces) do
  local calls = callRoom(pace, read('destination:' .. pace.destination) or { streak = 0 })
  room[pace.destination] = calls < math.huge and calls or nil
end
return { usedBytes = usedMemory(), room = room }
