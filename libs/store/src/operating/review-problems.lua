-- Keeps a route's problems true. Each stands only for as long as some process vouches for it.
--
-- Input: own (the fields that the caller has reported), silenceMs? (those that nobody has vouched for since end),
--        subjects? (those of any other subject end)
-- Output: { ended: [field] }, the caller's own that are no longer stored

-- @include ../events/include/events.lua

local RENEW_EVERY_MS = 2000

local function setOf(list)
  local set = {}
  for _, member in ipairs(list) do set[member] = true end
  return set
end

local own, subjects = setOf(input.own), input.subjects and setOf(input.subjects)
local stored = call('HGETALL', 'problems')
for at = 1, #stored, 2 do
  local field, problem = stored[at], cjson.decode(stored[at + 1])
  local silentMs = now - (problem.seenMs or 0)
  if own[field] then
    own[field], problem.seenMs = nil, now
    if silentMs >= RENEW_EVERY_MS then call('HSET', 'problems', field, cjson.encode(problem)) end
  elseif subjects and not subjects[problem.subject] or input.silenceMs and silentMs > input.silenceMs then
    call('HDEL', 'problems', field)
    emit('problem-over', { subject = problem.subject, step = problem.step })
  end
end

local ended = {}
for field in pairs(own) do ended[#ended + 1] = field end
return { ended = ended }
