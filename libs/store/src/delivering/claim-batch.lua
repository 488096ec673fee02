-- Gives a batch or group to the delivery worker that has its job, if it may be sent now.
--
-- Input: job (the batch or group), token, call, pace, retry, chance (a random number below 1), addedMs and failures (of
--        the job), formers? (destinations whose items go first), onlySkip? (the caller has no job, and takes it only to
--        skip it, if no other worker has it)
-- Output: what to do next, as `include/claims.lua` describes. Attachments: the record, and for a group its members.

-- @include ./include/claims.lua

local LONGEST_SKIP_TURN_MS = 5000

local id = input.job
local batch = edit('batch:' .. id)
if not batch then return { state = 'done' }, {} end

local isRepeat = batch.claim and batch.claim.token == input.token
local isTaken = batch.claim and not (batch.claim.skips and now - batch.claim.atMs > LONGEST_SKIP_TURN_MS)
if input.onlySkip and not isRepeat and (isTaken or not batch.skip) then return { state = 'done' }, {} end
local reply = isRepeat and granted(batch) or claimBatch(id, batch, input.call)
return reply, { finalText('batch:' .. id), reply.state == 'send' and batch.fates and call('LINDEX', 'members:' .. id, 0) or nil }
