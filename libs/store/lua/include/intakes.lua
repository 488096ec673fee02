-- An intake is the messages of one source that are split together. A source's intakes stand in a line. They are split
-- in parallel and assigned in order, and the head of a line always goes first.
--
-- state: claiming (files only) -> waiting <-> splitting -> split
-- Of its bulks, `staged` are stored, the first `committed` may be assigned, and the first `assigned` have been.

-- @include blobs
-- @include jobs

local LONGEST_LINGER_MS = 100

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
  return id, write('intake:' .. id, intake)
end

local function addMessages(intake, count, bytes)
  intake.count, intake.bytes = intake.count + count, intake.bytes + bytes
  add('unsplitItems', count)
  add('unsplitBytes', bytes)
end

-- An intake that is `parked` met a limit behind the head of its line, and waits until it is the head.
local function offerToSplitters(id, intake, atMs)
  intake.state = 'waiting'
  if isHead(id, intake) then
    intake.parked = nil
    call('ZADD', 'unsplit:heads', atMs, id)
  elseif not intake.parked then
    call('ZADD', 'unsplit:rest', atMs, id)
  end
end

local function forgetIfUnused(id, intake)
  if intake.left and intake.traces == 0 and not intake.chore then
    erase('intake:' .. id)
    call('DEL', 'entries:' .. id)
    call('DEL', 'starts:' .. id)
    if intake.named then call('DEL', 'names:' .. id) end
  end
end

-- Takes finished intakes off a line, and lists the line if its head has a bulk to assign.
local function advance(line)
  local id = call('LINDEX', 'line:' .. line, 0)
  while id do
    local intake = edit('intake:' .. id)
    if intake.assigned < intake.committed then return call('ZADD', 'assignable', 'NX', now, line) end
    if intake.state ~= 'split' then
      local atMs = intake.parked and now or call('ZSCORE', 'unsplit:rest', id)
      if atMs then
        call('ZREM', 'unsplit:rest', id)
        offerToSplitters(id, intake, atMs)
      end
      break
    end
    call('LPOP', 'line:' .. line)
    call('ZREM', 'unassigned', id)
    intake.left = true
    forgetIfUnused(id, intake)
    id = call('LINDEX', 'line:' .. line, 0)
  end
  call('ZREM', 'assignable', line)
end

local function discardStaged(id, intake)
  for ordinal = intake.committed, intake.staged - 1 do
    local bulk = bulkId(id, ordinal)
    for _, blob in ipairs(read('staged:' .. bulk).blobs) do dropBlob(blob) end
    erase('staged:' .. bulk)
    call('UNLINK', 'manifest:' .. bulk)
    call('RPOP', 'starts:' .. id)
  end
  intake.staged, intake.stagedBytes = intake.committed, 0
end

local function missingSplitJobs()
  local soon = now + LONGEST_LINGER_MS
  return missingJobs('split', call('ZCOUNT', 'unsplit:heads', '-inf', soon) + call('ZCOUNT', 'unsplit:rest', '-inf', soon))
end

local function missingAssignJobs()
  return missingJobs('assign', call('EXISTS', 'assignable') * counter('unassignedBulks'))
end
