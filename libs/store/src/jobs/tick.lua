-- Every process calls this for each of its routes, once a second while the route is busy. It tells of what no job stands
-- for: deadlines, mailboxes' tasks and callers who have gone. On a route without work it writes nothing.
--
-- Input: worker, present (the queues that this process works on), queues (all of the route's), destinations
-- Output: { busy, removed: { items, bytes }, workers: { queue: count }, tasks, flushing, skipped: { destination: [id] },
--           withWork?: [queue] (those of `present` whose work may start, or is claimed by a worker that may have died),
--           nextDeadlineMs?, hasProblems?, unappliedPauses?,
--           checksJobs? (this process is to compare the queues with the store now), grown?: [intake],
--           outages?: { queue: boolean }, clockSteps?, now }

-- @include include/jobs.lua
-- @include ../delivering/include/pacing.lua
-- @include ../accepting/include/requests.lua

local SILENCE_MS, CHECK_EVERY_MS, JOBS_PER_MS = 3000, 1900, 5

local reply = { now = now, clockSteps = clock.steps > 0 and clock.steps or nil, workers = {}, nextDeadlineMs = select(2, earliest('deadlines')) }
reply.hasProblems = call('EXISTS', 'problems') == 1 or nil
reply.unappliedPauses = route.unappliedPauses
reply.flushing = route.flushMs and #dueIn('opened', route.flushMs, 1) > 0
reply.busy = counter('unsplitItems') + counter('unassignedBulks') + counter('sealedItems') + counter('inFlight') > 0
  or redis.call('EXISTS', prefix .. 'waiting', prefix .. 'releasing', prefix .. 'chores') > 0

reply.removed = { items = counter('sealedItems'), bytes = counter('sealedBytes') }
for _, name in ipairs(reply.removed.items > 0 and input.destinations or none) do
  local destination = read('destination:' .. name) or none
  reply.removed.items = reply.removed.items - (destination.sealedItems or 0)
  reply.removed.bytes = reply.removed.bytes - (destination.sealedBytes or 0)
end
if not reply.busy and call('EXISTS', 'held') == 0 then return reply end

-- A check reads every job's id, so the more there are, the longer the pause after it. While a configuration is rolled
-- out, processes know different queues, and those of each kind have to check their own.
local checked = 'checked:' .. redis.sha1hex(table.concat(input.queues, ' '))
if not isUnexpired(checked, tonumber(call('GET', checked) or 0)) then
  local jobs = 0
  reply.outages = {}
  for _, name in ipairs(input.destinations) do
    reply.outages[queueOf(name)] = inOutage(read('destination:' .. name) or { streak = 0 })
  end
  for _, queue in ipairs(input.queues) do jobs = jobs + call('ZCARD', 'jobs:' .. queue) end
  local pauseMs = math.max(CHECK_EVERY_MS, math.ceil(jobs / JOBS_PER_MS))
  call('SET', checked, pauseMs, 'PX', pauseMs)
  reply.checksJobs, reply.grown = true, call('SPOP', 'grown', 1000)
end

call('SET', 'heard', 1, 'PX', SILENCE_MS)
noteClock()
-- A gateway that is alive abandons its own requests on time.
for _, id in ipairs(dueIn('waiting', now - 1000, 1000)) do abandonRequest(id) end

reply.tasks, reply.skipped, reply.withWork = call('EXISTS', 'chores') == 1, {}, {}
for _, id in ipairs(call('SRANDMEMBER', 'skipped', 200)) do
  local name = read('batch:' .. id).destination
  reply.skipped[name] = reply.skipped[name] or {}
  table.insert(reply.skipped[name], id)
end
for _, queue in ipairs(input.present) do
  local key = 'workers:' .. queue
  call('ZADD', key, now + SILENCE_MS, input.worker)
  call('ZREMRANGEBYSCORE', key, '-inf', now)
  call('PEXPIRE', key, SILENCE_MS)
  reply.workers[queue] = call('ZCARD', key)
  if countJobs(queue, 0, now) + countJobs(queue, CLAIMED) > 0 then table.insert(reply.withWork, queue) end
end
return reply
