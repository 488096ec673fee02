-- Reads batches by id at one instant, sealed or open. An id holds the time at which its batch was opened, so an open one
-- is among the few that `opened` lists for that millisecond.
--
-- Input: ids
-- Output: { groups: { id: the group whose record stands for it } }. Attachments: for each id, that record or ''. Of a group
--         that has been given already, ''.

-- @include ../assigning/include/groups.lua

local openAt = {}

local function findOpen(id)
  local atMs = math.floor(tonumber(string.match(id, '%-b(%w+)%-%d%w*$'), 36) / 1000)
  if not openAt[atMs] then
    openAt[atMs] = {}
    for _, text in ipairs(callOnAll('HMGET', 'open', call('ZRANGE', 'opened', atMs, atMs, 'BYSCORE'))) do
      openAt[atMs][string.match(text, '^%["([^"]+)"') or string.match(text, '"id":"([^"]+)"')] = text
    end
  end
  return openAt[atMs][id]
end

local texts, groups, given = {}, {}, {}
for at, id in ipairs(input.ids) do
  texts[at] = call('GET', 'batch:' .. id)
  local group = not texts[at] and groupOf(id)
  if group then
    texts[at], groups[id], given[group] = not given[group] and call('GET', 'batch:' .. group) or '', group, true
  end
  texts[at] = texts[at] or findOpen(id) or ''
end
return { groups = groups }, texts
