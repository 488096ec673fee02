-- Brings a route's history up to the present, and marks this minute as measured. Any process may call it at any time.
--
-- The counters in `figures` only grow. The prelude lists that record as it stood at the end of each minute in which it
-- changed, so the difference between two of them is what one minute counted, however late this script runs.
--
-- Input: minutes, hours (how many of each are kept), removedItems (those of removed destinations, which are no backlog)
-- Output: { now }

local MINUTE_MS = 60000
local COUNTERS = { 'messages', 'items', 'delivered', 'failures', 'deadEver' }
local BACKLOG = #COUNTERS + 1

local minutes = { key = 'history:minutes', stepMs = MINUTE_MS, kept = input.minutes }
local hours = { key = 'history:hours', stepMs = 60 * MINUTE_MS, kept = input.hours }

-- An entry stands for `length` steps in a row that have the same values. It is stored as "<first step> <length> <values>",
-- without the zeros at its end.
local function entryAt(series, index)
  local text = call('LINDEX', series.key, index)
  if not text then return end
  local numbers, values = {}, {}
  for word in string.gmatch(text, '%d+') do numbers[#numbers + 1] = tonumber(word) end
  for at = 1, BACKLOG do values[at] = numbers[at + 2] or 0 end
  return { first = numbers[1], length = numbers[2], values = values, text = text }
end

local function textOf(entry)
  local text = string.format('%d %d %d %d %d %d %d %d', entry.first, entry.length, unpack(entry.values))
  for _ = 1, BACKLOG do text = string.gsub(text, ' 0$', '') end
  return text
end

-- The last entry of a series is its latest step alone. When a further step begins, it joins the entry before it if it can.
local function beginStep(series, step, last)
  local before = last and entryAt(series, -2)
  if before and before.first + before.length == last.first and table.concat(before.values, ' ') == table.concat(last.values, ' ') then
    before.length = before.length + 1
    call('RPOP', series.key)
    call('LSET', series.key, -1, textOf(before))
  end
  call('RPUSH', series.key, string.format('%d 1', step))
  call('PEXPIRE', series.key, string.format('%d', (series.kept + 1) * series.stepMs))
  local oldest = entryAt(series, 0)
  while oldest.first + oldest.length <= step - series.kept do
    call('LPOP', series.key)
    oldest = entryAt(series, 0)
  end
  return entryAt(series, -1)
end

-- Lets `change` alter the values of the step that holds `atMs`. A step that has been followed by another never changes.
local function update(series, atMs, change)
  local step, entry = math.floor(atMs / series.stepMs), entryAt(series, -1)
  if not entry or entry.first < step then entry = beginStep(series, step, entry) end
  change(entry.values)
  local text = textOf(entry)
  if text ~= entry.text then call('LSET', series.key, -1, text) end
end

local countedText = call('GET', 'history:counted')
local counted = countedText and cjson.decode(countedText) or {}
local hasGrown = false

-- Adds what the counters have grown by to the minute and the hour of `atMs`. A minute has the backlog at its end, and an
-- hour the highest of the minutes that have ended.
local function record(figures, atMs)
  local latest = entryAt(minutes, -1)
  if latest and (latest.first + 1) * MINUTE_MS <= atMs then
    update(hours, latest.first * MINUTE_MS, function(values) values[BACKLOG] = math.max(values[BACKLOG], latest.values[BACKLOG]) end)
  end
  local function count(values)
    for at, name in ipairs(COUNTERS) do values[at] = values[at] + math.max(0, (figures[name] or 0) - (counted[name] or 0)) end
  end
  update(hours, atMs, count)
  update(minutes, atMs, function(values)
    count(values)
    local waiting = (figures.unsplitItems or 0) + (figures.unassignedItems or 0) + (figures.sealedItems or 0)
    values[BACKLOG] = math.max(0, waiting - input.removedItems)
  end)
  for _, name in ipairs(COUNTERS) do
    if figures[name] ~= counted[name] then counted[name], hasGrown = figures[name], true end
  end
end

for _, text in ipairs(call('LRANGE', 'history:ended', 0, -1)) do
  local figures = cjson.decode(text)
  record(figures, timeOf(figures.clock))
end
call('DEL', 'history:ended')
if route.clock then record(route, timeOf(route.clock)) end
record(route, now)
if hasGrown then call('SET', 'history:counted', cjson.encode(counted)) end
return { now = now }
