-- The table `seen` has each `dedupe` key until it expires. Where its item died or was cancelled for some destinations,
-- `lacking` has their names, with commas between them, and a repeat goes to those alone.

-- @include ../../scripting/table.lua

-- Gives those of the keys that are remembered, each with the destinations that lack its item.
local function seenAmong(keys)
  local found, seen = {}, {}
  for _, key in ipairs(keys) do
    if tonumber(tableGet('seen', key) or 0) > now then found[#found + 1] = key end
  end
  for at, lacking in ipairs(callOnAll('HMGET', 'lacking', found)) do seen[found[at]] = lacking or '' end
  return seen
end

local function changeLacking(key, added, removed)
  local names, list = {}, {}
  for name in string.gmatch(call('HGET', 'lacking', key) or '', '[^,]+') do names[name] = true end
  for _, name in ipairs(added or none) do names[name] = true end
  for _, name in ipairs(removed or none) do names[name] = nil end
  for name in pairs(names) do list[#list + 1] = name end
  if #list > 0 then call('HSET', 'lacking', key, table.concat(list, ',')) else call('HDEL', 'lacking', key) end
end

-- Lets a repeat reach these destinations, or without any, all of them.
local function allowRepeat(key, destinations)
  if not destinations then
    tableDelete('seen', key)
    call('HDEL', 'lacking', key)
  elseif tableGet('seen', key) then
    changeLacking(key, destinations)
  end
end
