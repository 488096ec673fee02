-- Records that a process is alive, or that it has stopped. It runs on keys that belong to no route.
--
-- Input: id, description (JSON), revision (which changes with it), digest (of its configuration), salt, leaves?, silenceMs
-- Output: { now, version, reloadMs? }, where `reloadMs` is the latest request of `request-reload`
--
-- `reports` has a record { sinceMs, seenMs, left?, revision, version, versionMs } for each process, where `sinceMs` starts
-- its present unbroken run of reports. A version is made with a `salt` that stays in the store, so that it confirms no
-- guess at a secret. The latest processes that have gone are kept, since they tell for how long a role has been missing.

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
end
if not isUnbroken or before.revision ~= input.revision then call('HSET', 'descriptions', input.id, input.description) end

local salt = call('GET', 'salt') or input.salt
call('SET', 'salt', salt, 'PX', KEPT_MS)
local version = redis.sha1hex(salt .. input.digest):sub(1, 8)
local versionMs = before and before.version == version and before.versionMs or now

local sinceMs = isUnbroken and math.min(before.sinceMs, now) or now
call('HSET', 'reports', input.id, cjson.encode({ sinceMs = sinceMs, seenMs = now, left = input.leaves,
  revision = input.revision, version = version, versionMs = versionMs }))
call('PEXPIRE', 'reports', KEPT_MS)
call('PEXPIRE', 'descriptions', KEPT_MS)
return { now = now, version = version, reloadMs = tonumber(call('GET', 'reload') or '') }
