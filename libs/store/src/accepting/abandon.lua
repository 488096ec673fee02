-- Says that the callers of these requests have stopped waiting.
--
-- Input: ids
-- Output: { requests: [{ answer?, cancelled?, failure? }] }

-- @include ./include/requests.lua

local requests = {}
for at, id in ipairs(input.ids) do
  local request = abandonRequest(id) or none
  requests[at] = { answer = request.answer, cancelled = request.cancelled, failure = request.failure }
end
return { requests = requests }
