-- Puts a standing failure in the route's status, or without `error` takes it out.
--
-- Input: field, subject, step, error?, since?

-- @include ../events/include/events.lua

local subject, step = input.subject, input.step
if not input.error then
  if call('HDEL', 'problems', input.field) == 1 then emit('problem-over', { subject = subject, step = step }) end
  return
end
local before = call('HGET', 'problems', input.field)
local since = before and cjson.decode(before).since or input.since
local problem = cjson.encode({ subject = subject, step = step, error = input.error, since = since, seenMs = now })
if call('HSET', 'problems', input.field, problem) == 1 then emit('problem', { subject = subject, step = step, error = input.error }) end
