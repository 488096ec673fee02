-- Lets batches that are held or have failed go on: to be sent now, or to the delivery workers to be made dead letters.
--
-- Input: token, action (retried or skipped), ids, failing? (batches that are being retried count too)
-- Output: { missed: [id] }, those that are in another state

-- @include ../delivering/include/claims.lua

-- One that a worker is sending at this moment is skipped if that attempt fails too.
local function mendFailing(batch)
  addAction(batch, { event = input.action })
  batch.notBeforeMs, batch.skip = nil, input.action == 'skipped' or nil
  if batch.skip then return end
  local destination = editDestination(batch.destination)
  destination.probes, destination.probeAtMs, destination.blockedUntilMs = nil, now, nil
end

return once(function()
  local missed, first = {}, nil
  for _, id in ipairs(input.ids) do
    local failing = input.failing and isFailing(id)
    if failing or (read('batch:' .. id) or none).state == 'held' then
      local batch = edit('batch:' .. id)
      if failing then mendFailing(batch) else releaseHold(id, batch, input.action) end
      if batch.skip then call('SADD', 'skipped', id) end
      updateJob(id, batch, true)
      first = first or id
    else
      table.insert(missed, id)
    end
  end
  if first then emitAction(input.action == 'skipped' and 'skip' or 'retry', { of = 'batches', count = #input.ids - #missed, target = first }) end
  return { missed = missed }
end)
