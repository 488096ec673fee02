-- The sorted set `file-index` finds received and delivered files by name. A member starts with the first letter of its
-- id, `m` if it was received and `b` if delivered, so that each kind has a range of its own. Then come the name with A to Z
-- in lower case, the id of the message or delivery without its route, the folder with its last slash, and the name itself
-- if it differs, with NUL between them. `file-index-of:<owner>` lists the members of an intake, batch or group. Once that
-- is purged, they are removed a few at a time.

-- `files` is [[id without the route, path]].
local function indexFiles(owner, files)
  local members, scored = {}, {}
  for at, file in ipairs(files) do
    local folder = string.match(file[2], '^.*/') or ''
    local name = string.sub(file[2], #folder + 1)
    local lower = string.lower(name)
    members[at] = string.sub(file[1], 1, 1) .. lower .. '\0' .. file[1] .. '\0' .. folder
      .. (lower == name and '' or '\0' .. name)
    scored[2 * at - 1], scored[2 * at] = '0', members[at]
  end
  callOnAll('ZADD', 'file-index', scored)
  callOnAll('RPUSH', 'file-index-of:' .. owner, members)
end

-- `delivered` has the ids of its `deliveries`, and their `fileNames`.
local function indexDelivered(owner, delivered)
  local files = {}
  for at, name in ipairs(delivered.fileNames or none) do files[at] = { string.sub(delivered.deliveries[at], #routeName + 2), name } end
  indexFiles(owner, files)
end

local function unindexFiles(owner)
  if call('EXISTS', 'file-index-of:' .. owner) == 1 then call('RPUSH', 'file-index-purged', owner) end
end

-- True if more are left.
local function sweepFileIndex(most)
  while most > 0 do
    local owner = call('LINDEX', 'file-index-purged', 0)
    if not owner then return false end
    local members = call('LPOP', 'file-index-of:' .. owner, most) or none
    callOnAll('ZREM', 'file-index', members)
    if #members < most then call('LPOP', 'file-index-purged') end
    most = most - #members - 1
  end
  return true
end
