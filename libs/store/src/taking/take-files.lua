-- Starts an intake with as many of a mailbox's files as the limits allow. They are claimed in the mailbox afterwards.
-- If the reply is lost, the files count as taken, and the intake turns up among the tasks.
--
-- Input: line, source, terms, ceiling, shared, replaced, limits, paths, versions
-- Attachments: each file as JSON.
-- Output: { passed, intake?, taken: [place in paths], limit?, waitMs? }, where the first `passed` files are dealt with.

-- @include ../splitting/include/intakes.lua
-- @include ../payloads/include/limits.lua

local room = intakeRoom(input.limits)
local held = tonumber(call('HGET', 'in-flight', input.line) or 0)
local free = input.ceiling - counter('inFlight')
-- Each of several mailboxes uses no more than it leaves free, so a flooded or unreachable one cannot block the others.
local share = input.shared and math.min(free, math.max(math.floor((free - held) / 2), held == 0 and 1 or 0)) or free
-- The route has a successor, which this poller's configuration does not know.
if not input.replaced and call('EXISTS', 'handed-over:' .. input.line) == 1 then share = 0 end
local most = math.min(room.messages, share)

local reply, entries, versions = { passed = 0, taken = {} }, {}, {}
local known = callOnAll('HMGET', 'taken:' .. input.line, input.paths)
for at, version in ipairs(input.versions) do
  if known[at] ~= version then
    local count = #entries
    if count >= most then break end
    entries[count + 1], reply.taken[count + 1] = ARGV[at + 1], at - 1
    versions[2 * count + 1], versions[2 * count + 2] = input.paths[at], version
  end
  reply.passed = at
end
if reply.passed < #input.paths then
  reply.limit = room.messages <= share and room.limit or (free > 0 and 'share' or 'ceiling')
  reply.waitMs = reply.limit == 'rate' and room.untilMs - now or nil
end
if #entries == 0 then return reply end

local id, intake = newIntake({
  kind = 'files', line = input.line, source = input.source, terms = input.terms, state = 'claiming', chore = true,
})
addMessages(intake, #entries, 0)
call('SET', 'entries:' .. id, '[' .. table.concat(entries, ',') .. ']')
callOnAll('HSET', 'taken:' .. input.line, versions)
call('HINCRBY', 'in-flight', input.line, #entries)
add('inFlight', #entries)
call('SADD', 'chores', id)
spendRate(input.limits, #entries)
reply.intake = id
return reply
