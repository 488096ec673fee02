-- One bounded step of deleting a route's keys. The first step marks the route, so that a process which finds the mark
-- goes on with it, and takes away the records by which the route is seen to have work.
--
-- Input: cursor?, the one that the step before gave; or last, once the steps have come to cursor 0
-- Output: { served } if a process has just worked on the route; else { cursor }

if call('EXISTS', 'discarding') == 0 then
  if input.cursor or input.last then return { cursor = '0' } end
  if call('EXISTS', 'heard') == 1 then return { served = true } end
  for _, key in ipairs({ 'figures', 'destinations' }) do call('UNLINK', key) end
  call('SET', 'discarding', 1)
end
if input.last then
  call('DEL', 'discarding')
  return { cursor = '0' }
end

local found = redis.call('SCAN', input.cursor or 0, 'MATCH', prefix .. '*', 'COUNT', 2000)
for _, key in ipairs(found[2]) do
  if key ~= prefix .. 'discarding' and key ~= prefix .. 'route' then redis.call('UNLINK', key) end
end
return { cursor = found[1] }
