-- Counts each queue's unfinished work, and the processes that serve it.
--
-- Input: queues
-- Output: { queues: { queue: { jobs, workers } } }

local queues = {}
for _, queue in ipairs(input.queues) do
  queues[queue] = { jobs = call('ZCARD', 'jobs:' .. queue), workers = call('ZCARD', 'workers:' .. queue) }
end
return { queues = queues }
