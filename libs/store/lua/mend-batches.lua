-- Lets batches that are held or have failed go on: to be sent now, or to the delivery workers to be made dead letters.
--
-- Input: token, action (retried or skipped), ids, failing? (batches that are being retried count too)
-- Output: { missed: [id] }, those that are in another state

-- @include leases
-- @include operations

local function mendHeld(id, batch)
  setHeld(id, batch, false)
  batch.failures, batch.notBeforeMs, batch.skip = nil, nil, input.action == 'skipped' or nil
  handBackBatch(id, batch)
end

-- One that a worker is sending at this moment is skipped if that attempt fails too.
local function mendFailing(id, batch)
  local ready = 'ready:' .. batch.destination
  if input.action == 'skipped' then
    batch.skip = true
    if call('ZREM', ready, id) == 1 or batch.previous then handBackBatch(id, batch) end
  else
    local destination = editDestination(batch.destination)
    destination.probes, destination.probeAtMs, destination.blockedUntilMs, batch.notBeforeMs = nil, now, nil, nil
    call('ZADD', ready, 'XX', 0, id)
  end
end

return once(function()
  local missed = {}
  for _, id in ipairs(input.ids) do
    local failing = input.failing and isFailing(id)
    if failing or (read('batch:' .. id) or none).state == 'held' then
      local batch = edit('batch:' .. id)
      addAction(batch, { event = input.action })
      if failing then mendFailing(id, batch) else mendHeld(id, batch) end
    else
      table.insert(missed, id)
    end
  end
  return { missed = missed }
end)
