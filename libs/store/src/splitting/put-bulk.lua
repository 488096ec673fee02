-- A splitter's progress. Each part is optional, and they apply in this order:
--   discard  drops the bulks since the last commit
--   bulk     { ordinal, items, bytes, start, blobs, slots, dedupe, continued?, unreadable }, with its manifest attached
--            first: stores it, invisibly
--   commit   a position: makes every stored bulk assignable. At the end of the intake it also ends the claim.
--   trying   says that the message at the position is the only one that this process is reading
--
-- Input: job (the intake), token, call, limits, releases? (the blobs that the intake read from), and the above
-- Output: { fenced }, or { crowded, next }

-- @include ./include/pressure.lua

local id = input.job
local intake = edit('intake:' .. id)
if not intake or intake.token ~= input.token then return { fenced = true } end
local repeated = input.call == intake.call

-- A failover may have lost an earlier call, and with it a bulk, or the last pieces of an upload.
local function followsLoss()
  for _, upload in ipairs(not repeated and input.bulk and input.bulk.blobs or none) do
    local inPieces = not upload.attachment and not upload.spilled
    if inPieces and call('STRLEN', 'payload:' .. upload.id) ~= upload.bytes then return true end
  end
  return input.call > (intake.call or 0) + 1
end
if followsLoss() then
  endClaim(id, intake)
  offerToSplitters(id, intake)
  return { fenced = true }
end
intake.call = input.call
local bulk = not repeated and input.bulk

if input.discard and not repeated then discardStaged(id, intake) end

if bulk then
  local blobs = {}
  for at, upload in ipairs(bulk.blobs) do
    addBlob(upload)
    blobs[at] = upload.id
    if not input.limits.spills then intake.stagedBytes = intake.stagedBytes + upload.bytes end
  end
  -- What cannot leave the store: with a spill, only the manifest.
  intake.stagedBytes = intake.stagedBytes + #ARGV[2] + #bulk.dedupe
  local manifestBytes = #ARGV[2] + #bulk.slots + #bulk.dedupe
  add('manifestBytes', manifestBytes)
  setOnRoute('splitMs', now)
  write('staged:' .. bulkId(id, bulk.ordinal), {
    items = bulk.items, bytes = bulk.bytes, manifestBytes = manifestBytes, source = intake.source, blobs = blobs, splitMs = now,
  })
  call('HSET', 'manifest:' .. bulkId(id, bulk.ordinal),
    'manifest', ARGV[2], 'slots', bulk.slots, 'dedupe', bulk.dedupe, 'continued', bulk.continued or '')
  call('RPUSH', 'starts:' .. id, bulk.start)
  for _, message in ipairs(bulk.unreadable) do
    intake.unreadable = intake.unreadable or {}
    table.insert(intake.unreadable, message)
  end
  intake.staged = intake.staged + 1
end

if input.commit and intake.committed < intake.staged then
  for ordinal = intake.committed, intake.staged - 1 do
    local staged = read('staged:' .. bulkId(id, ordinal))
    intake.unassignedItems, intake.unassignedBytes = intake.unassignedItems + staged.items, intake.unassignedBytes + staged.bytes
    add('unassignedItems', staged.items)
    add('unassignedBytes', staged.bytes)
    add('unassignedBulks', 1)
  end
  local firstOrdinal = intake.committed
  intake.committed, intake.position, intake.stagedBytes, intake.tries = intake.staged, input.commit, 0, 0
  offerToRepository(id, intake, firstOrdinal)

  if intake.position.message == intake.count then
    intake.state, intake.splitMs = 'split', now
    add('unsplitItems', -intake.count)
    add('unsplitBytes', -intake.bytes)
    call('UNLINK', 'frames:' .. id)
    for blob, count in pairs(input.releases or none) do releaseBlob(blob, count) end
    if intake.chore then call('SADD', 'chores', id) end
    intake.token, intake.call, intake.label = nil, nil, nil
    setJob('split', id, nil)
  end
  advance(intake.line)
end
if input.trying then intake.trying = true end

return pressureOn(id, intake, input.limits)
