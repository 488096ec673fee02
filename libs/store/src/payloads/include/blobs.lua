-- A blob is a payload, in the store or in the spill. It counts the rows and dead letters that still need it. With none
-- left, a bulk's blob becomes history, kept for replay while there is room; any other blob goes at once.
-- For as long as a blob is needed, so are those that it `holds`: the originals of what was corrected. So are
-- its `outputs`: see `keep-output.lua`. Of its `refs`, `awaited` are interchanges that may have to be sent again, which
-- are no undelivered work.

local retainBlob, releaseBlob

local function bulkOfBlob(id)
  return string.match(id, '^(.*)~')
end

local function setNeeded(id, blob, needed)
  local sign, bulk = needed and 1 or -1, bulkOfBlob(id)
  local function list(key) if needed then call('ZADD', key, now, id) else call('ZREM', key, id) end end
  if bulk then list('undelivered') end
  if not blob.spilled then
    list('resident')
    add('residentBytes', sign * blob.bytes)
  end
  if needed then return end
  for _, held in ipairs(blob.holds or none) do releaseBlob(held, 1) end
  if blob.hasOutputs then
    for _, output in ipairs(call('HVALS', 'outputs:' .. id)) do releaseBlob(output, 1) end
    call('UNLINK', 'outputs:' .. id)
  end
  blob.holds, blob.hasOutputs = nil, nil
end

local function setHistory(id, blob, isHistory)
  local key = blob.spilled and 'past:spilled' or 'past:payloads'
  if isHistory then call('ZADD', key, now, id) else call('ZREM', key, id) end
  if blob.spilled then add('pastSpilledBytes', isHistory and blob.bytes or -blob.bytes) end
end

-- `upload` is { id, bytes, refs, holds?, cold?, spilled?, attachment? }. With neither of the last two, its content is under
-- its key already. One that is `cold` counts as having waited long, and so moves to the spill soon.
local function addBlob(upload)
  if upload.attachment then
    call('SET', 'payload:' .. upload.id, ARGV[upload.attachment + 1])
  elseif not upload.spilled then
    call('PERSIST', 'payload:' .. upload.id)
  end
  local blob = write('blob:' .. upload.id, { bytes = upload.bytes, refs = upload.refs, spilled = upload.spilled })
  setNeeded(upload.id, blob, true)
  if upload.cold and not upload.spilled then call('ZADD', 'resident', 0, upload.id) end
  for _, held in ipairs(upload.holds or none) do
    if read('blob:' .. held) then
      retainBlob(held, 1)
      blob.holds = blob.holds or {}
      table.insert(blob.holds, held)
    end
  end
end

local function dropBlob(id)
  local blob = read('blob:' .. id)
  if not blob then return end
  if blob.refs > 0 then setNeeded(id, blob, false) elseif bulkOfBlob(id) then setHistory(id, blob, false) end
  if blob.spilled then call('SADD', 'trash', id) else call('UNLINK', 'payload:' .. id) end
  erase('blob:' .. id)
end

function retainBlob(id, count)
  local blob = edit('blob:' .. id)
  if blob.refs == 0 then
    setHistory(id, blob, false)
    setNeeded(id, blob, true)
    call('ZREM', 'past:bulks', bulkOfBlob(id))
  elseif blob.refs == blob.awaited then
    call('ZADD', 'undelivered', now, id)
  end
  blob.refs = blob.refs + count
end

function releaseBlob(id, count)
  local blob, bulk = edit('blob:' .. id), bulkOfBlob(id)
  if blob.refs <= count and not bulk then return dropBlob(id) end
  blob.refs = blob.refs - count
  if blob.refs == blob.awaited then call('ZREM', 'undelivered', id) end
  if blob.refs > 0 then return end
  setNeeded(id, blob, false)
  setHistory(id, blob, true)
  call('ZADD', 'past:bulks', now, bulk)
end

local function retainForAnswer(id)
  retainBlob(id, 1)
  local blob = read('blob:' .. id)
  blob.awaited = (blob.awaited or 0) + 1
  if blob.refs == blob.awaited then call('ZREM', 'undelivered', id) end
end

local function releaseForAnswer(id)
  local blob = read('blob:' .. id)
  blob.awaited = blob.awaited > 1 and blob.awaited - 1 or nil
  releaseBlob(id, 1)
end
