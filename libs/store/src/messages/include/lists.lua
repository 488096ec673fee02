-- The sorted set `intakes` holds the lists that messages are found in. A member is `<list> <intake>`, so each list is in
-- the order of arrival. The lists are `all`, `from:<source>`, `dead` and `dropped`.

-- @include ./file-index.lua

local function listIntake(id, intake)
  if intake.kind == 'retry' then return end
  return call('ZADD', 'intakes', 0, 'all ' .. id, 0, 'from:' .. intake.source .. ' ' .. id) > 0
end

-- The intake itself, or for a retry those that its letters came from, as far as they are kept.
local function listedIntakesOf(id)
  local intake, ids = id and read('intake:' .. id), {}
  if intake and intake.kind ~= 'retry' then return { id } end
  for origin in string.gmatch(intake and intake.origins or '', '%S+') do
    if read('intake:' .. origin) then ids[#ids + 1] = origin end
  end
  return ids
end

local function listDropped(id)
  for _, listed in ipairs(listedIntakesOf(id)) do call('ZADD', 'intakes', 0, 'dropped ' .. listed) end
end

-- `files` have a `path` each, and are the intake's messages in order.
local function indexReceived(id, files)
  local entries = {}
  for at, file in ipairs(files) do
    if file.path then entries[#entries + 1] = { 'm' .. id .. '-' .. (at - 1), file.path } end
  end
  indexFiles(id, entries)
end

local function unlistIntake(id, intake)
  call('ZREM', 'intakes', 'all ' .. id, 'from:' .. intake.source .. ' ' .. id, 'dead ' .. id, 'dropped ' .. id)
  call('UNLINK', 'counts:' .. id, prefix .. 'deaths:' .. id, prefix .. 'dead-pages-of:' .. id)
  if intake.kind == 'files' or intake.named then unindexFiles(id) end
end
