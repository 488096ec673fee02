-- Small batches that are sealed together share one record and one job. The record has the form of a batch's, for all
-- their items, with `ids` (theirs, with spaces between) and `fates`, a character for each: `.` while it waits, `d` once it
-- is delivered, and `l` if it has left the group for a record of its own, as one does that fails.
--
-- The list `members:<id>` holds their heads, and then the outcomes of each turn. `grouped` leads from a batch to its
-- group. It has an entry only for the first of each stretch of a group's batches whose ids count up by one.

-- @include ./batches.lua

-- Sorts the batches that one plan opened by their number. Gives nothing for the id of a batch that is never in a group.
local function sortableId(id)
  local plan, number = string.match(id, '%-b(%w+)%-(%d+)$')
  return plan and string.format('%s %09d ', plan, number)
end

-- `draft` is { id, destination, head, count, bytes, seq, ids, batches (how many), stretches (the first id of each),
-- chains, members (an attachment) }.
local function addGroup(draft)
  local id, group, index = draft.id, newBatch(draft), {}
  for at, first in ipairs(draft.stretches) do index[2 * at - 1], index[2 * at] = '0', sortableId(first) .. id end
  callOnAll('ZADD', 'grouped', index)
  call('RPUSH', 'members:' .. id, ARGV[draft.members + 1])
  group.ids, group.fates = draft.ids, string.rep('.', draft.batches)
  add('groupedBatches', draft.batches)
  joinAtEnd(id, group, draft.chains)
  updateJob(id, group)
end

local function groupOf(id)
  local sortable = sortableId(id)
  local entry = sortable and call('ZRANGE', 'grouped', '(' .. sortable .. '~', '-', 'BYLEX', 'REV', 'LIMIT', 0, 1)[1]
  local group = entry and string.match(entry, '%S+$')
  return group and string.find(' ' .. read('batch:' .. group).ids .. ' ', ' ' .. id .. ' ', 1, true) and group
end

local function forgetMembers(id, group)
  local members, entries = {}, {}
  for member in string.gmatch(group.ids, '%S+') do
    members[#members + 1], entries[#entries + 1] = member, sortableId(member) .. id
  end
  callOnAll('ZREM', 'grouped', entries)
  call('UNLINK', 'members:' .. id)
  return members
end
