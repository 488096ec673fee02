-- `seen` has each `dedupe` key until it expires. Where its item died or was cancelled for some destinations, `lacking`
-- has their names, with commas between them, and a repeat goes to those alone.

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
    call('ZREM', 'seen', key)
    call('HDEL', 'lacking', key)
  elseif call('ZSCORE', 'seen', key) then
    changeLacking(key, destinations)
  end
end
