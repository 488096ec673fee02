-- Lets batches that are held, have failed or wait go on: to be sent now, or to the delivery workers to be made dead letters.
--
-- Input: token, action (retried or skipped), ids, failing? (batches that are being retried count too),
--        waiting? (so does any other that is pending), member? (for a group, the place of the batch that is meant)
-- Output: { missed: [id] }, those that are in another state

-- @include ../delivering/include/claims.lua

-- One that a worker is sending at this moment is skipped if that attempt fails too.
local function mendPending(batch)
  addAction(batch, { event = input.action, member = input.member })
  batch.notBeforeMs, batch.skip = nil, input.action == 'skipped' or nil
  if batch.skip then return end
  batch.tryNow = not batch.claim and { member = input.member } or nil
  local destination = editDestination(batch.destination)
  destination.probes, destination.probeAtMs, destination.blockedUntilMs = nil, now, nil
end

local function isWaiting(id)
  local batch = read('batch:' .. id) or none
  if batch.state ~= 'pending' or batch.skip then return false end
  return not input.member or string.sub(batch.fates, input.member + 1, input.member + 1) == '.'
end

return once(function()
  local missed, first = {}, nil
  for _, id in ipairs(input.ids) do
    local isPending = input.failing and isFailing(id) or input.waiting and isWaiting(id)
    if isPending or (read('batch:' .. id) or none).state == 'held' then
      local batch = edit('batch:' .. id)
      if isPending then mendPending(batch) else releaseHold(id, batch, input.action) end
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
