-- An operator's switches for a route.
--
-- Input: action, one of
--   flush   every batch that is open now is to be sealed
--   pause   no delivery starts
--   resume  deliveries start again
--   hurry   batches in backoff are tried now. A receiver's Retry-After still holds.
--   retry   the same, whatever the receiver has asked for

-- @include batches

if input.action == 'flush' then
  setOnRoute('flushMs', now)
elseif input.action == 'hurry' or input.action == 'retry' then
  for _, name in ipairs(call('SMEMBERS', 'destinations')) do
    local destination = editDestination(name)
    destination.probes, destination.probeAtMs = nil, now
    if input.action == 'retry' then destination.blockedUntilMs = nil end
    for _, id in ipairs(call('ZRANGE', 'ready:' .. name, now + 1, '+inf', 'BYSCORE', 'LIMIT', 0, 5000)) do
      call('ZADD', 'ready:' .. name, now, id)
    end
  end
else
  setOnRoute('paused', input.action == 'pause' or nil)
end
