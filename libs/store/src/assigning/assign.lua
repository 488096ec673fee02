-- Applies a plan that was made from `look`, unless another was applied since. It touches no payload, and its cost does
-- not depend on the size of the batches.
--
-- Input: version, stamp,
--        open     [{ openedMs, checkMs?, message?, isNew, batches: [slot, text, slot, text, ...] }]
--        closed   [{ message?, slots }]
--        pages    [{ id, ranges }]
--        sealed   [draft], of batches and groups in order, each with its `seq` counted from the destination's next;
--                 voided: [{ id, destination, head }], whose every item was cancelled
--        counts   { destination: { open, cancelled, seqs } }: changes, where `open` is items in open batches
--        layouts  { id: text }, releases: { blob: rows }, requests: [news]
--        bulk?    { id, intake, line, splitMs, blob?, items, dropped, duplicates, dead, seen, seenUntilMs, partly,
--                   index, counts?, suffix }, where `dead` are drafts of pages, `seen` are new `dedupe` keys and
--                   `partly` is [{ key, lacking?, reached? }]
-- Attachments: the bulk's trace, and those that drafts name.
-- Output: { stale }, or { more, nextDeadlineMs?, now }

-- @include ./include/dead-letters.lua
-- @include ./include/groups.lua
-- @include ../splitting/include/intakes.lua
-- @include ../accepting/include/requests.lua

if (route.version or '') ~= input.version then return { stale = true } end

-- After a failover, the plan may be for a bulk that this server never got, or got from another attempt.
local function isNext(bulk)
  local intake, staged = read('intake:' .. bulk.intake), read('staged:' .. bulk.id)
  return intake and staged and staged.splitMs == bulk.splitMs and isHead(bulk.intake, intake)
    and intake.assigned < intake.committed and bulkId(bulk.intake, intake.assigned) == bulk.id
end
if input.bulk and not isNext(input.bulk) then return { stale = true } end
setOnRoute('version', input.stamp)

for id, text in pairs(input.layouts) do
  call('HSETNX', 'layouts', id, text)
  setListed('layouts-used', id, true)
end
for _, page in ipairs(input.pages) do call('RPUSH', 'pages:' .. page.id, page.ranges) end

local closed = {}
for _, entry in ipairs(input.closed) do
  for _, slot in ipairs(entry.slots) do closed[#closed + 1] = slot end
  if entry.message then callOnAll('SREM', 'open-of:' .. entry.message, entry.slots) end
end
callOnAll('HDEL', 'open', closed)
callOnAll('ZREM', 'deadlines', closed)
callOnAll('ZREM', 'opened', closed)

local function push(list, first, second)
  local size = #list
  list[size + 1], list[size + 2] = first, second
end
local open, deadlines, opened = {}, {}, {}
for _, entry in ipairs(input.open) do
  local checkMs, openedMs = entry.checkMs and string.format('%d', entry.checkMs), string.format('%d', entry.openedMs)
  for at = 1, #entry.batches, 2 do
    local slot = entry.batches[at]
    push(open, slot, entry.batches[at + 1])
    if checkMs then push(deadlines, checkMs, slot) end
    if entry.isNew then
      push(opened, openedMs, slot)
      if entry.message then call('SADD', 'open-of:' .. entry.message, slot) end
    end
  end
end
callOnAll('HSET', 'open', open)
callOnAll('ZADD', 'deadlines', deadlines)
callOnAll('ZADD', 'opened', opened)

local firstSeqs = {}
for name, counts in pairs(input.counts) do
  firstSeqs[name] = takeSeq(name, counts.seqs)
  local destination = editDestination(name)
  destination.pending = destination.pending + counts.open
  destination.cancelled = destination.cancelled + counts.cancelled
end
for _, draft in ipairs(input.sealed) do
  draft.seq = firstSeqs[draft.destination] + draft.seq
  if draft.ids then addGroup(draft) else addBatch(draft) end
end
for _, void in ipairs(input.voided) do
  listBatch('past:batches', void.id, write('batch:' .. void.id,
    { destination = void.destination, head = void.head, state = 'cancelled', count = 0, done = 0, finishedMs = now }))
end

local bulk = input.bulk
if bulk then
  local intake, staged = edit('intake:' .. bulk.intake), read('staged:' .. bulk.id)
  intake.assigned, intake.traces = intake.assigned + 1, intake.traces + 1
  intake.unassignedItems, intake.unassignedBytes = intake.unassignedItems - staged.items, intake.unassignedBytes - staged.bytes
  add('unassignedItems', -staged.items)
  add('unassignedBytes', -staged.bytes)
  add('unassignedBulks', -1)
  for _, name in ipairs({ 'items', 'dropped', 'duplicates' }) do add(name, bulk[name]) end
  forgetStaged(bulk.id)
  setJob('assign', bulk.id, nil)
  call('SET', 'trace:' .. bulk.id, ARGV[2])
  if bulk.counts then call('HSET', 'counts:' .. bulk.intake, intake.assigned - 1, bulk.counts) end
  if bulk.dropped + bulk.duplicates > 0 then listDropped(bulk.intake) end
  if not bulk.blob then call('ZADD', 'past:bulks', now, bulk.id) end

  for _, draft in ipairs(bulk.dead) do addDeadLetters(draft) end
  local index = {}
  local seenUntil = string.format('%d', bulk.seenUntilMs)
  tableSetAll('seen', bulk.seen, seenUntil)
  for _, key in ipairs(bulk.index) do push(index, '0', key .. bulk.suffix) end
  if #bulk.seen > 0 and call('EXISTS', 'lacking') == 1 then callOnAll('HDEL', 'lacking', bulk.seen) end
  for _, change in ipairs(bulk.partly) do changeLacking(change.key, change.lacking, change.reached) end
  callOnAll('ZADD', 'index', index)
  if #index > 0 then call('SET', 'index-of:' .. bulk.id, table.concat(bulk.index)) end

  -- Lines take turns.
  call('ZREM', 'assignable', bulk.line)
  advance(bulk.line)
end

for blob, count in pairs(input.releases) do releaseBlob(blob, count) end
updateRequests(input.requests, true)
publishAnswers()

local _, nextDeadlineMs = earliest('deadlines')
local flushing = route.flushMs and #dueIn('opened', route.flushMs, 1) > 0
return { more = flushing or nil, nextDeadlineMs = nextDeadlineMs, now = now }
