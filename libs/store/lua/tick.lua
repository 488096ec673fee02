-- Every process calls this for each of its routes, once a second while the route is busy. It renews the process's leases,
-- takes back those of dead workers, and says which jobs a crash has left out. On an idle route it writes nothing.
--
-- Input: worker, tokens, present (the queues that this process works on), paces
-- Output: { busy, removed: { items, bytes }, jobs: { queue: count }, workers: { queue: count }, chores, flushing,
--           nextDeadlineMs?, now }

-- @include leases
-- @include pacing
-- @include requests

local SILENCE_MS = 2500

for _, token in ipairs(input.tokens) do call('ZADD', 'leases', 'XX', now + LEASE_MS, token) end

local reply = { now = now, jobs = {}, workers = {}, nextDeadlineMs = select(2, earliest('deadlines')) }
reply.flushing = route.flushMs and #dueIn('opened', route.flushMs, 1) > 0
reply.busy = counter('unsplitItems') + counter('unassignedBulks') + counter('sealedItems') + counter('inFlight') > 0
  or redis.call('EXISTS', prefix .. 'leases', prefix .. 'waiting', prefix .. 'releasing', prefix .. 'chores') > 0

reply.removed = { items = counter('sealedItems'), bytes = counter('sealedBytes') }
for _, pace in ipairs(reply.removed.items > 0 and input.paces or none) do
  local destination = read('destination:' .. pace.destination) or none
  reply.removed.items = reply.removed.items - (destination.sealedItems or 0)
  reply.removed.bytes = reply.removed.bytes - (destination.sealedBytes or 0)
end
if not reply.busy then return reply end

-- If no process at all has been heard from, it was the store that was away, and they get time to renew.
if not call('SET', 'heard', 1, 'PX', SILENCE_MS, 'GET') then
  for _, token in ipairs(dueIn('leases', now + SILENCE_MS, 1000)) do call('ZADD', 'leases', now + SILENCE_MS, token) end
end
for _, token in ipairs(dueIn('leases', now, 20)) do endLease(token, { expired = true }) end
-- A gateway that is alive abandons its own requests on time.
for _, id in ipairs(dueIn('waiting', now - 1000, 1000)) do abandonRequest(id) end

reply.chores = call('EXISTS', 'chores') == 1
reply.jobs.split, reply.jobs.assign = missingSplitJobs(), missingAssignJobs()
for _, pace in ipairs(input.paces) do
  reply.jobs['deliver.' .. pace.destination] = missingJobs('deliver.' .. pace.destination, startable(pace))
end
for _, queue in ipairs(input.present) do
  local key = 'workers:' .. queue
  call('ZADD', key, now + 3000, input.worker)
  call('ZREMRANGEBYSCORE', key, '-inf', now)
  call('PEXPIRE', key, 3000)
  reply.workers[queue] = call('ZCARD', key)
end
return reply
