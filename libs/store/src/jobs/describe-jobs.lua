-- Reads the state that jobs are to have.
--
-- Input: queue, ids
-- Output: { described: [{ queue, id, score?, waitMs?, work? }] }. Work that is finished has no score.

-- @include ./include/jobs.lua

local described = {}
for at, id in ipairs(input.ids) do
  local score = scoreOfJob(input.queue, id)
  described[at] = describeJob(input.queue, id, score)
  described[at].waitMs = score and score > 0 and score - now or nil
end
return { described = described }
