-- Gives a splitter the intake that has waited longest, heads of lines first.
--
-- Input: token, concurrency, shared (the route has several mailboxes), limits
-- Output: { id, mark, intake, pressure } with its frames or entries attached; or { waitMs? } if there is none to give yet.

-- @include leases
-- @include pressure

local lease = read('lease:' .. input.token)
local id = lease and lease.intake
if not id then
  if counter('splitting') >= input.concurrency then return { waitMs = LONGEST_LINGER_MS }, {} end
  local soonestMs = math.huge
  for _, key in ipairs({ 'unsplit:heads', 'unsplit:rest' }) do
    local first, atMs = earliest(key)
    if first and atMs <= now then
      -- The last worker is kept for heads of lines, so that a mailbox that hangs cannot hold them all.
      local isLast = counter('splitting') > 0 and counter('splitting') + 1 == input.concurrency
      if input.shared and isLast and key == 'unsplit:rest' then return { waitMs = LONGEST_LINGER_MS }, {} end
      call('ZREM', key, first)
      id = first
      break
    end
    soonestMs = math.min(soonestMs, atMs or math.huge)
  end
  if not id then return { waitMs = soonestMs <= now + LONGEST_LINGER_MS and soonestMs - now or nil }, {} end

  if route.openIntake == id then setOnRoute('openIntake', nil) end
  edit('intake:' .. id).state = 'splitting'
  startLease(input.token, { intake = id })
end

-- Blobs carry this in their names, so that two stores which share a spill can tell theirs apart.
if not route.mark then setOnRoute('mark', string.sub(stampAfter(), 6)) end

local intake = read('intake:' .. id)
return { id = id, mark = route.mark, intake = intake, pressure = pressureOn(id, intake, input.limits) },
  intake.kind == 'http' and call('LRANGE', 'frames:' .. id, 0, -1) or { call('GET', 'entries:' .. id) }
