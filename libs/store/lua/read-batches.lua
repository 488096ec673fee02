-- Reads batches by id at one instant, sealed or open. An id holds the time at which its batch was opened, so an open one
-- is among the few that `opened` lists for that millisecond.
--
-- Input: ids
-- Output: { now, dueMs: { id: when a waiting batch may be tried } }. Attachments: for each id, its record or ''.

local openAt = {}

local function findOpen(id)
  local atMs = math.floor(tonumber(string.match(id, '%-b(%w+)%-%d%w*$'), 36) / 1000)
  if not openAt[atMs] then
    openAt[atMs] = {}
    for _, text in ipairs(callOnAll('HMGET', 'open', call('ZRANGE', 'opened', atMs, atMs, 'BYSCORE'))) do
      openAt[atMs][string.match(text, '"id":"([^"]+)"')] = text
    end
  end
  return openAt[atMs][id]
end

local texts, dueMs = {}, {}
for at, id in ipairs(input.ids) do
  texts[at] = call('GET', 'batch:' .. id) or findOpen(id) or ''
  if call('ZSCORE', 'pending', id) then
    dueMs[id] = tonumber(call('ZSCORE', 'ready:' .. cjson.decode(texts[at]).destination, id))
  end
end
return { now = now, dueMs = dueMs }, texts
