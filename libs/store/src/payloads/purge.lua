-- One bounded round of forgetting what is finished. Undelivered work, dead letters and unexpired keys are not listed here.
--
-- Input: payloadMs, traceMs, eventsMs, diskBytes (the retention), and under memory pressure payloadsUntilMs or tracesUntilMs
-- Output: { more, version?, lastingBytes, residentBytes, oldestPayloadMs?, oldestResidentMs?, oldestTraceMs?, trash: [blob],
--           mendedPages: [number] (for `forget-letters`), interchanges: [id] (for `forget`), answerDueMs?, now }
--
-- It also marks the interchanges whose acknowledgement is overdue.

-- @include ../assigning/include/groups.lua
-- @include ../splitting/include/intakes.lua
-- @include ../accepting/include/idempotency.lua
-- @include ../acknowledgements/include/interchanges.lua
-- @include ./include/share.lua

local MOST, MOST_PAGES, MOST_MENDED_PAGES, INDEX_KEY_LENGTH = 200, 40, 20, 12
local MOST_FILE_NAMES = 2000
-- An open batch is listed under its plan's time, which can be a little ahead of the clock.
local LAYOUT_GRACE_MS = 1000
local more, hasFileIndex = false, call('EXISTS', 'file-index') == 1

local function purge(key, untilMs, most, forget)
  local ids = dueIn(key, untilMs, most)
  for _, id in ipairs(ids) do forget(id) end
  callOnAll('ZREM', key, ids)
  more = more or #ids == most
end

local function notePurged(id)
  local stamp = string.match(id, '%-[mkb](%w+)%-%d%w*$')
  if stamp > (route.purgedStamp or '') then setOnRoute('purgedStamp', stamp) end
end

local function forgetBulk(id)
  if call('UNLINK', 'trace:' .. id) == 0 then return end
  local intakeId, ordinal = string.match(id, '%-k(%w+)%-(%d+)$')
  local keys, members = call('GETDEL', 'index-of:' .. id) or '', {}
  for at = 1, #keys, INDEX_KEY_LENGTH do
    members[#members + 1] = string.sub(keys, at, at + INDEX_KEY_LENGTH - 1) .. intakeId .. '-' .. ordinal
  end
  callOnAll('ZREM', 'index', members)
  local intake = edit('intake:' .. intakeId)
  intake.traces = intake.traces - 1
  forgetIfUnused(intakeId, intake)
  notePurged(id)
end

local hasForgottenBatches, hasAwaiting = false, call('EXISTS', 'awaiting') == 1

local function forgetBatch(id)
  hasForgottenBatches = true
  if hasAwaiting and call('ZSCORE', 'awaiting', id) then
    edit('batch:' .. id).spared = true
    return
  end
  if string.sub(id, -1) == 'g' then
    local group = read('batch:' .. id)
    if group.state == 'pending' then return end
    for _, member in ipairs(forgetMembers(id, group)) do notePurged(member) end
  end
  call('UNLINK', 'batch:' .. id, prefix .. 'pages:' .. id, prefix .. 'files:' .. id)
  if hasFileIndex then unindexFiles(id) end
  notePurged(id)
end

-- A finished batch with pages lets go of its rows here, since there may be any number of them.
local pagesLeft, wasReleasing = MOST_PAGES, call('EXISTS', 'releasing') == 1
while pagesLeft > 0 do
  local id = call('LINDEX', 'releasing', 0)
  if not id then break end
  local batch = edit('batch:' .. id)
  local first = batch.pagesReleased or 0
  local pages = call('LRANGE', 'pages:' .. id, first, first + pagesLeft - 1)
  for _, page in ipairs(pages) do
    for _, range in ipairs(cjson.decode(page)) do releaseBlob(range[1], range[3]) end
  end
  batch.pagesReleased = first + #pages
  if #pages < pagesLeft then retireBatch(call('LPOP', 'releasing')) end
  pagesLeft = pagesLeft - math.max(#pages, 1)
end
more = pagesLeft <= 0

purge('past:payloads', math.max(now - input.payloadMs, input.payloadsUntilMs or 0), 16, dropBlob)
purge('past:spilled', now - input.payloadMs, MOST, dropBlob)
for _ = 1, MOST do
  if counter('pastSpilledBytes') <= input.diskBytes then break end
  dropBlob((earliest('past:spilled')))
  more = true
end

-- Each kind goes only as far as all can in this round, so that what is forgotten early is the oldest of any kind.
local kinds = {
  { key = 'past:bulks', most = call('EXISTS', 'index') == 1 and 2 or MOST, forget = forgetBulk },
  { key = 'past:batches', most = call('EXISTS', 'grouped') == 1 and MOST / 2 or 5 * MOST, forget = forgetBatch },
  { key = 'past:mended', most = MOST_MENDED_PAGES },
  { key = 'past:interchanges', most = MOST },
}
local earlyMs = input.tracesUntilMs or 0
for _, kind in ipairs(earlyMs > 0 and kinds or none) do
  local lastMs = call('ZRANGE', kind.key, kind.most - 1, kind.most - 1, 'WITHSCORES')[2]
  earlyMs = math.min(earlyMs, tonumber(lastMs) or earlyMs)
end
local tracesUntilMs = math.max(now - input.traceMs, earlyMs)
for _, kind in ipairs(kinds) do
  if kind.forget then purge(kind.key, tracesUntilMs, kind.most, kind.forget) end
end
if hasForgottenBatches then
  local untilMs = math.min(tracesUntilMs, (select(2, earliest('past:batches')) or math.huge) - 1)
  for _, name in ipairs(call('SMEMBERS', 'destinations')) do call('ZREMRANGEBYSCORE', 'delivered:' .. name, '-inf', untilMs) end
end
more = sweepFileIndex(MOST_FILE_NAMES) or more
local mendedPages = dueIn('past:mended', tracesUntilMs, MOST_MENDED_PAGES)
more = markOverdue(MOST) or more

local unseen, moreSeen = tableSweep('seen', function(untilMs) return tonumber(untilMs) <= now end)
callOnAll('HDEL', 'lacking', unseen)
local _, moreKeys = tableSweep('idempotency', isKeyOver)
more = more or moreSeen or moreKeys

local oldestEventId = string.format('%d', math.max(0, now - input.eventsMs + 1))
if call('XTRIM', 'events', 'MINID', oldestEventId) > 0 and call('XLEN', 'events') == 0 then redis.call('DEL', prefix .. 'events', prefix .. 'downloads') end

local takenFiles = 0
for _, line in ipairs(call('HVALS', 'lines')) do takenFiles = takenFiles + call('HLEN', 'taken:' .. line) end
if takenFiles ~= counter('takenFiles') then setOnRoute('takenFiles', takenFiles) end

-- Whenever a batch is listed, its layout counts as used. So none needs a layout that was last used before the oldest.
-- One that has just left `releasing` is listed only at the end of this call.
local oldestBatchMs = wasReleasing and 0 or now
for _, key in ipairs({ 'opened', 'pending', 'held', 'awaiting', 'past:batches' }) do
  oldestBatchMs = math.min(oldestBatchMs, select(2, earliest(key)) or now)
end
purge('layouts-used', oldestBatchMs - LAYOUT_GRACE_MS, MOST, function(id) call('HDEL', 'layouts', id) end)

local oldestTraceMs
for _, kind in ipairs(kinds) do
  local _, atMs = earliest(kind.key)
  oldestTraceMs = atMs and atMs <= now and math.min(atMs, oldestTraceMs or atMs) or oldestTraceMs
end
return {
  more = more, now = now, version = route.version, lastingBytes = sumOf(lastingHoldings()), residentBytes = counter('residentBytes'),
  oldestPayloadMs = select(2, earliest('past:payloads')), oldestResidentMs = select(2, earliest('resident')),
  oldestTraceMs = oldestTraceMs, mendedPages = mendedPages, trash = call('SRANDMEMBER', 'trash', MOST),
  interchanges = dueIn('past:interchanges', tracesUntilMs, MOST), answerDueMs = select(2, earliest('answers-due')),
}
