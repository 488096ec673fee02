-- Records that a process is alive, or that it has stopped. It runs on keys that belong to no route.
--
-- Input: id, description (JSON, which never changes), leaves?, silenceMs
--
-- `reports` has a record { sinceMs, seenMs, left? } for each process, where `sinceMs` starts its present unbroken run of
-- reports. The latest processes that have gone are kept, since they tell for how long a role has been missing.

local MOST_GONE, KEPT_MS = 50, 24 * 3600 * 1000

local function forget(id)
  call('HDEL', 'reports', id)
  call('HDEL', 'descriptions', id)
end

local before = call('HGET', 'reports', input.id)
before = before and cjson.decode(before)
-- Removing comes first, which lets the script run on a server that is out of memory.
call('HDEL', 'reports', input.id)

local isUnbroken = before and math.abs(now - before.seenMs) <= input.silenceMs
if not isUnbroken then
  local reports, gone = call('HGETALL', 'reports'), {}
  for at = 1, #reports, 2 do
    local report = cjson.decode(reports[at + 1])
    if report.left or math.abs(now - report.seenMs) > input.silenceMs then table.insert(gone, { id = reports[at], seenMs = report.seenMs }) end
  end
  table.sort(gone, function(one, other) return one.seenMs > other.seenMs end)
  for at, process in ipairs(gone) do
    if at > MOST_GONE or now - process.seenMs > KEPT_MS then forget(process.id) end
  end
  call('HSET', 'descriptions', input.id, input.description)
end

local sinceMs = isUnbroken and math.min(before.sinceMs, now) or now
call('HSET', 'reports', input.id, cjson.encode({ sinceMs = sinceMs, seenMs = now, left = input.leaves }))
call('PEXPIRE', 'reports', KEPT_MS)
call('PEXPIRE', 'descriptions', KEPT_MS)
