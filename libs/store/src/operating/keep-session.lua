-- Starts or prolongs a session of the console, so it runs on keys that belong to no route.
--
-- Input: id, owner, isNew, lifeMs, most, mostOfOne
-- Output: { kept }, which is false for a session that has ended. No call brings that back.

local owned = 'of:' .. input.owner

-- Removing comes first, which lets an operator sign in to a server that is out of memory.
for _, key in ipairs({ 'live', owned }) do call('ZREMRANGEBYSCORE', key, '-inf', now) end
if not input.isNew and not call('ZSCORE', 'live', input.id) then return { kept = false } end
for _, key in ipairs({ 'live', owned }) do call('ZREM', key, input.id) end
for _, id in ipairs(call('ZRANGE', owned, 0, -input.mostOfOne)) do
  for _, key in ipairs({ 'live', owned }) do call('ZREM', key, id) end
end
call('ZREMRANGEBYRANK', 'live', 0, -input.most)
for _, key in ipairs({ 'live', owned }) do
  call('ZADD', key, now + input.lifeMs, input.id)
  call('PEXPIRE', key, input.lifeMs)
end
return { kept = true }
