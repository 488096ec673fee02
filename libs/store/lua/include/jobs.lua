-- A script cannot add a BullMQ job, so it tells its caller how many are missing. A job names no work: it tells a worker
-- to look. One waits for each piece of work that could start now, up to a bound.

local MOST_WAITING_JOBS = 100

local function missingJobs(queue, readyCount)
  if readyCount == 0 then return 0 end
  local waiting = call('LLEN', 'q:' .. routeName .. '.' .. queue .. ':wait')
  return math.max(0, math.min(readyCount, MOST_WAITING_JOBS) - waiting)
end
