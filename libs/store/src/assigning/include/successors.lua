-- After a rename, bulks for the old and the new name can come in any order, since each has the names of the splitter that
-- made it. The old name's batches are sent first, so rows for it must not start one while a newer name has items.

-- @include ../../delivering/include/pacing.lua

-- Each of `histories` has the names of one receiver, oldest first. Gives, for a name, the latest one that has items.
local function successorsIn(histories)
  local successors = {}
  for _, names in ipairs(histories) do
    local latest
    for at = #names, 1, -1 do
      if latest then successors[names[at]] = latest elseif hasItems(names[at]) then latest = names[at] end
    end
  end
  return next(successors) and successors
end

-- The same slots, under the names of their destinations' successors.
local function renameSlots(slots, successors)
  for at, slot in ipairs(slots) do
    local name, rest = string.match(slot, '^%["([^"]+)(".*)$')
    if successors[name] then slots[at] = '["' .. successors[name] .. rest end
  end
  return slots
end
