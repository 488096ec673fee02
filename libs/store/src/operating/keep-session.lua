-- Starts or prolongs a session of the console, so it runs on keys that belong to no route.
--
-- Input: id, isNew, lifeMs, most
-- Output: { kept }, which is false for a session that has ended. No call brings that back.

-- Removing comes first, which lets an operator sign in to a server that is out of memory.
call('ZREMRANGEBYSCORE', 'live', '-inf', now)
if not input.isNew and not call('ZSCORE', 'live', input.id) then return { kept = false } end
call('ZREM', 'live', input.id)
call('ZREMRANGEBYRANK', 'live', 0, -input.most)
call('ZADD', 'live', now + input.lifeMs, input.id)
call('PEXPIRE', 'live', input.lifeMs)
return { kept = true }
