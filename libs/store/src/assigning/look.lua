-- Reads all that the repository needs for one plan: the next bulk in order, the open batches that it or the clock may
-- change, and which of its items were seen before. `assign` applies the plan if the route's `version` is still the same.
--
-- Input: job? (a bulk: without one that may be assigned, none is read), destinations, reply? (the pace of the reply
--        destination), slots? (further open batches to read), histories? (see `include/successors.lua`; without them,
--        those that another process has announced)
-- Output: { version, stamp, flushMs?, bulk?: { id, intake, line, splitMs }, seen: { key: lacking }, cancelled: [id], room?,
--           noRoomForMs?, nextDeadlineMs?, score? (of the job), due: { destination: jobs }, histories?, successors?, now }.
--         Attachments: the manifest or '', and the open batches, one on each line.

-- @include ../splitting/include/intakes.lua
-- @include ./include/duplicates.lua
-- @include ./include/successors.lua

local MOST_DUE = 500

local reply = { version = route.version or '', stamp = stampAfter(route.version), flushMs = route.flushMs, now = now }
local slots, manifest = route.flushMs and dueIn('opened', route.flushMs, MOST_DUE) or {}, ''
if #slots == 0 then slots = dueIn('deadlines', now, MOST_DUE) end
local function addSlots(more) for _, slot in ipairs(more) do slots[#slots + 1] = slot end end
addSlots(input.slots or none)
reply.nextDeadlineMs = select(2, earliest('deadlines'))

local function lines(text)
  local list = {}
  for line in string.gmatch(text, '[^\n]+') do list[#list + 1] = line end
  return list
end

reply.score, reply.due = input.job and scoreOfJob('assign', input.job), {}
for _, name in ipairs(input.destinations) do reply.due[name] = due(name) end

local line = reply.score == 0 and earliest('assignable')
if line then
  local intakeId = call('LINDEX', 'line:' .. line, 0)
  local id = bulkId(intakeId, read('intake:' .. intakeId).assigned)
  local stored = call('HMGET', 'manifest:' .. id, 'manifest', 'slots', 'dedupe', 'continued')
  reply.bulk = { id = id, intake = intakeId, line = line, splitMs = read('staged:' .. id).splitMs }
  manifest = stored[1]
  addSlots(lines(stored[2]))
  reply.histories = input.histories or read('renamed') or nil
  reply.successors = successorsIn(reply.histories or none)
  if reply.successors then addSlots(renameSlots(lines(stored[2]), reply.successors)) end
  if stored[4] ~= '' then addSlots(call('SMEMBERS', 'open-of:' .. stored[4])) end

  reply.seen = seenAmong(lines(stored[3]))
end

reply.cancelled = call('SMEMBERS', 'cancelled')
if input.reply then
  local pace = input.reply
  local destination = read('destination:' .. pace.destination) or { streak = 0 }
  local calls, untilMs = callRoom(pace, destination)
  if calls <= 0 then reply.noRoomForMs = untilMs and untilMs - now or 1000 end
  reply.room = math.min(calls, pace.concurrency - sending(pace.destination)) - due(pace.destination)
end

local batches = {}
for _, batch in ipairs(callOnAll('HMGET', 'open', slots)) do
  if batch then batches[#batches + 1] = batch end
end
return reply, { manifest, table.concat(batches, '\n') }
