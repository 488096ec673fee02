-- Every piece of work that is not finished has a BullMQ job of the same id. A script cannot add or move a job, so
-- `jobs:<queue>` records the state that each is to have, and the caller is told of those that have changed.
--
-- A score of 0 or more is the time from which the work may start. The others are:
local BEHIND, HELD, CLAIMED = -1, -2, -3

local RECORD_OF_A_JOB = { split = 'intake:', assign = 'staged:' }

local function describeJob(queue, id, score)
  return { queue = queue, id = id, score = score, work = score and read((RECORD_OF_A_JOB[queue] or 'batch:') .. id) or nil }
end

local function scoreOfJob(queue, id)
  return tonumber(call('ZSCORE', 'jobs:' .. queue, id))
end

local function countJobs(queue, fromScore, toScore)
  return call('ZCOUNT', 'jobs:' .. queue, fromScore, toScore or fromScore)
end

-- The time from which the queue's next job may start, if any may.
local function nextStartMs(queue)
  return tonumber(call('ZRANGE', 'jobs:' .. queue, 0, '+inf', 'BYSCORE', 'LIMIT', 0, 1, 'WITHSCORES')[2])
end

local changes, changeOf = {}, {}

-- Without a score, the work is finished. With `anew`, its job is put in place again even if the score is the same.
local function setJob(queue, id, score, anew)
  local change = changeOf[queue .. id]
  if not change then
    local before = scoreOfJob(queue, id)
    change = { queue = queue, id = id, before = before, score = before }
    changes[#changes + 1], changeOf[queue .. id] = change, change
  end
  change.anew = change.anew or anew
  if score == change.score then return end
  change.score = score
  if score then call('ZADD', 'jobs:' .. queue, string.format('%d', score), id) else call('ZREM', 'jobs:' .. queue, id) end
end

-- A worker moves the job that it has, `input.job`, by itself.
function changedJobs()
  local jobs
  for _, change in ipairs(changes) do
    if change.score and change.score ~= CLAIMED and change.id ~= input.job and (change.anew or change.score ~= change.before) then
      local job = describeJob(change.queue, change.id, change.score)
      job.isNew, job.waitMs = not change.before or nil, change.score > now and change.score - now or nil
      jobs = jobs or {}
      jobs[#jobs + 1] = job
    end
  end
  return jobs
end
