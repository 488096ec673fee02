-- An intake is the messages of one source that are split together. A source's intakes stand in a line. They are split
-- in parallel and assigned in order, and the head of a line always goes first.
--
-- state: claiming (files only) -> waiting <-> splitting -> split
-- Of its bulks, `staged` are stored, the first `committed` may be assigned, and the first `assigned` have been.

-- @include ../../payloads/include/blobs.lua
-- @include ../../jobs/include/jobs.lua
-- @include ../../messages/include/lists.lua

local function bulkId(intakeId, ordinal)
  return routeName .. '-k' .. intakeId .. '-' .. ordinal
end

local function isHead(id, intake)
  return call('LINDEX', 'line:' .. intake.line, 0) == id
end

local function newIntake(intake)
  local id = stampAfter(route.lastIntake)
  setOnRoute('lastIntake', id)
  intake.receivedMs, intake.position = now, { message = 0, n = 0 }
  for _, field in ipairs({ 'count', 'bytes', 'staged', 'committed', 'assigned', 'traces', 'crashes', 'tries' }) do
    intake[field] = 0
  end
  intake.unassignedItems, intake.unassignedBytes, intake.stagedBytes = 0, 0, 0
  call('RPUSH', 'line:' .. intake.line, id)
  call('ZADD', 'unassigned', now, id)
  listIntake(id, intake)
  return id, write('intake:' .. id, intake)
end

local function addMessages(intake, count, bytes)
  intake.count, intake.bytes = intake.count + count, intake.bytes + bytes
  add('unsplitItems', count)
  add('unsplitBytes', bytes)
end

-- `score` is BEHIND for an intake that has met a limit behind the head of its line, and waits for the line to move up.
local function offerToSplitters(id, intake, score)
  intake.state = 'waiting'
  setJob('split', id, score or 0)
end

-- A bulk can be assigned once its intake is the head of its line.
local function offerToRepository(id, intake, firstOrdinal)
  local score = isHead(id, intake) and 0 or BEHIND
  for ordinal = firstOrdinal, intake.committed - 1 do setJob('assign', bulkId(id, ordinal), score) end
end

local function onMovingUp(line)
  for at, id in ipairs(call('LRANGE', 'line:' .. line, 0, (route.splitters or 1) - 1)) do
    if scoreOfJob('split', id) == BEHIND then setJob('split', id, 0) end
    if at == 1 then offerToRepository(id, read('intake:' .. id), read('intake:' .. id).assigned) end
  end
end

local function forgetIfUnused(id, intake)
  if intake.left and intake.traces == 0 and not intake.chore then
    erase('intake:' .. id)
    call('DEL', 'entries:' .. id)
    call('DEL', 'starts:' .. id)
    if intake.named then call('DEL', 'names:' .. id) end
    unlistIntake(id, intake)
  end
end

-- Takes finished intakes off a line, and lists the line if its head has a bulk to assign.
local function advance(line)
  local id, hasMoved = call('LINDEX', 'line:' .. line, 0), false
  local intake = id and read('intake:' .. id)
  while intake and intake.state == 'split' and intake.assigned == intake.committed do
    call('LPOP', 'line:' .. line)
    call('ZREM', 'unassigned', id)
    edit('intake:' .. id).left, hasMoved = true, true
    forgetIfUnused(id, intake)
    id = call('LINDEX', 'line:' .. line, 0)
    intake = id and read('intake:' .. id)
  end
  if hasMoved then onMovingUp(line) end
  if intake and intake.assigned < intake.committed then call('ZADD', 'assignable', 'NX', now, line) else call('ZREM', 'assignable', line) end
end

local function forgetStaged(bulk)
  add('manifestBytes', -(read('staged:' .. bulk).manifestBytes or 0))
  erase('staged:' .. bulk)
  call('UNLINK', 'manifest:' .. bulk)
end

local function discardStaged(id, intake)
  for ordinal = intake.committed, intake.staged - 1 do
    local bulk = bulkId(id, ordinal)
    for _, blob in ipairs(read('staged:' .. bulk).blobs) do dropBlob(blob) end
    forgetStaged(bulk)
    call('RPOP', 'starts:' .. id)
  end
  intake.staged, intake.stagedBytes = intake.committed, 0
end

-- Ends a splitter's claim, and drops what it has not committed. The store ignores whatever comes under that token later.
local function endClaim(id, intake)
  discardStaged(id, intake)
  intake.token, intake.call, intake.trying, intake.released = nil, nil, nil, true
end
