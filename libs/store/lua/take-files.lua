-- Starts an intake with as many of a mailbox's files as the limits allow. The mailbox is asked for them afterwards.
-- If the reply is lost, the files count as taken, and the intake turns up among the chores.
--
-- Input: line, source, ceiling, shared, limits, files: [{ path, version, entry }]
-- Output: { passed, intake?, taken: [place in files], limit?, waitMs? }, where the first `passed` files need no more look.

-- @include intakes
-- @include limits

local room = intakeRoom(input.limits)
local held = tonumber(call('HGET', 'in-flight', input.line) or 0)
local free = input.ceiling - counter('inFlight')
-- One of several mailboxes holds no more than stays free, so a flooded or unreachable one leaves room for the others.
local share = input.shared and math.min(free, math.max(math.floor((free - held) / 2), held == 0 and 1 or 0)) or free
local most = math.min(room.messages, share)

local reply, entries, versions = { passed = 0, taken = {} }, {}, {}
for at, file in ipairs(input.files) do
  if call('HGET', 'taken:' .. input.line, file.path) ~= file.version then
    if #entries >= most then break end
    table.insert(entries, file.entry)
    table.insert(reply.taken, at - 1)
    versions[#versions + 1], versions[#versions + 2] = file.path, file.version
  end
  reply.passed = at
end
if reply.passed < #input.files then
  reply.limit = room.messages <= share and room.limit or (free > 0 and 'share' or 'ceiling')
  reply.waitMs = reply.limit == 'rate' and room.untilMs - now or nil
end
if #entries == 0 then return reply end

local id, intake = newIntake({ kind = 'files', line = input.line, source = input.source, state = 'claiming', chore = true })
addMessages(intake, #entries, 0)
call('SET', 'entries:' .. id, '[' .. table.concat(entries, ',') .. ']')
callOnAll('HSET', 'taken:' .. input.line, versions)
call('HINCRBY', 'in-flight', input.line, #entries)
add('inFlight', #entries)
call('SADD', 'chores', id)
spendRate(input.limits, #entries)
reply.intake = id
return reply
