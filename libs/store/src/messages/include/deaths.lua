-- Counts dead letters by the message that they came of, for as long as its intake is kept. The hash `deaths:<intake>` has
--   d<place>    the message's letters that are dead or discarded, and `total` those of all its messages
--   x<place>    those of them that are discarded
--   m<place>    1 if one of them is the message itself
--   r<intake>   marks an intake in which some letters were retried
--   k<ordinal>  the rows of that bulk which were discarded with their destination. These count in `total` too.
-- `dead-pages-of:<intake>` has `<page>:<place>`, scored by place, for the pages with a message's letters. Its first item
-- is left out, because that is found by its id, and most messages have no other.
--
-- A letter here is { intake?, place, part (message, first or later), unindexed? (its cause) }.

-- @include ./lists.lua

local function addToTotal(intake, change)
  local isDead = call('HINCRBY', 'deaths:' .. intake, 'total', change) > 0
  if isDead then call('ZADD', 'intakes', 0, 'dead ' .. intake) else call('ZREM', 'intakes', 'dead ' .. intake) end
end

-- Runs `visit(intake, its letters)` for each intake that is still kept.
local function byIntake(letters, visit)
  local groups = {}
  for _, letter in ipairs(letters) do
    if letter.intake then
      groups[letter.intake] = groups[letter.intake] or {}
      table.insert(groups[letter.intake], letter)
    end
  end
  for intake, own in pairs(groups) do
    if read('intake:' .. intake) then visit(intake, own) end
  end
end

local function addToFields(intake, letters, kind, sign)
  local changes = {}
  for _, letter in ipairs(letters) do
    changes[kind .. letter.place] = (changes[kind .. letter.place] or 0) + sign
    if kind == 'd' and letter.part == 'message' then changes['m' .. letter.place] = sign end
  end
  for field, change in pairs(changes) do
    if call('HINCRBY', 'deaths:' .. intake, field, change) <= 0 then call('HDEL', 'deaths:' .. intake, field) end
  end
end

-- The sorted set `unindexed-causes` counts, by cause, the dead letters of which no `index` value could be read.
local function countUnindexed(letters, sign)
  local changes = {}
  for _, letter in ipairs(letters) do
    if letter.unindexed then changes[letter.unindexed] = (changes[letter.unindexed] or 0) + sign end
  end
  for cause, change in pairs(changes) do
    if tonumber(call('ZINCRBY', 'unindexed-causes', change, cause)) <= 0 then call('ZREM', 'unindexed-causes', cause) end
  end
end

local function countDeaths(letters, page)
  countUnindexed(letters, 1)
  byIntake(letters, function(intake, own)
    addToFields(intake, own, 'd', 1)
    addToTotal(intake, #own)
    local pages, last = {}, nil
    for _, letter in ipairs(own) do
      if letter.part == 'later' and letter.place ~= last then
        last = letter.place
        pages[#pages + 1], pages[#pages + 2] = last, string.format('%010d:%d', page, last)
      end
    end
    callOnAll('ZADD', 'dead-pages-of:' .. intake, pages)
  end)
end

-- `retry` is the intake that reads them again, if there is one.
local function countMends(letters, action, retry)
  countUnindexed(letters, -1)
  byIntake(letters, function(intake, own)
    if action == 'discarded' then return addToFields(intake, own, 'x', 1) end
    addToFields(intake, own, 'd', -1)
    addToTotal(intake, -#own)
    if not retry then return end
    call('HSET', 'deaths:' .. intake, 'r' .. retry, 1)
    local record = edit('intake:' .. retry)
    if record then record.origins = (record.origins and record.origins .. ' ' or '') .. intake end
  end)
end

-- `rows` counts them by blob.
local function countDiscardedRows(rows)
  for blob, count in pairs(rows) do
    local intake, ordinal = string.match(blob, '%-k(%w+)%-(%d+)~')
    call('HINCRBY', 'deaths:' .. intake, 'k' .. ordinal, count)
    for _, listed in ipairs(listedIntakesOf(intake)) do addToTotal(listed, count) end
  end
end
