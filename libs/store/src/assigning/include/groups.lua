-- Small batches that are sealed together share one record and one job. The record has the form of a batch's, for all
-- their items, with `ids` (theirs, with spaces between) and `fates`, a character for each: `.` while it waits, `d` once it
-- is delivered, and `l` if it has left the group for a record of its own, as one does that fails.
--
-- The list `members:<id>` holds their heads, and then the outcomes of each turn. `grouped` leads from a batch to its group.

-- @include ./batches.lua

-- `draft` is { id, destination, head, count, bytes, seq, ids, chains, members (an attachment) }.
local function addGroup(draft)
  local id, group, index = draft.id, newBatch(draft), {}
  for member in string.gmatch(draft.ids, '%S+') do index[#index + 1], index[#index + 2] = member, id end
  callOnAll('HSET', 'grouped', index)
  call('RPUSH', 'members:' .. id, ARGV[draft.members + 1])
  group.ids, group.fates = draft.ids, string.rep('.', #index / 2)
  add('groupedBatches', #group.fates)
  for _, chain in ipairs(draft.chains) do joinAtEnd(id, group, chain) end
  updateJob(id, group)
end

local function forgetMembers(id, group)
  local members = {}
  for member in string.gmatch(group.ids, '%S+') do members[#members + 1] = member end
  callOnAll('HDEL', 'grouped', members)
  call('UNLINK', 'members:' .. id)
  return members
end
