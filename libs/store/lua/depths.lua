-- Reads how long a route's BullMQ queues are, and how full its shard is.
--
-- Input: { queues: [name] }
-- Output: { usedBytes, queues: { name: { waiting, active } } }

-- @include limits

local queues = {}
for _, name in ipairs(input.queues) do
  local key = 'q:' .. routeName .. '.' .. name
  queues[name] = { waiting = call('LLEN', key .. ':wait'), active = call('LLEN', key .. ':active') }
end
return { usedBytes = usedMemory(), queues = queues }
