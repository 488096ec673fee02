-- Lets held batches go: to be sent again, or to the delivery workers to be made dead letters.
--
-- Input: token, action (retried or skipped), ids
-- Output: { missed: [id] }, those that are not held

-- @include leases
-- @include operations

return once(function()
  local missed = {}
  for _, id in ipairs(input.ids) do
    if (read('batch:' .. id) or none).state == 'held' then
      local batch = edit('batch:' .. id)
      setHeld(id, batch, false)
      batch.failures, batch.notBeforeMs, batch.skip = nil, nil, input.action == 'skipped' or nil
      addAction(batch, { event = input.action })
      handBackBatch(id, batch)
    else
      table.insert(missed, id)
    end
  end
  return { missed = missed }
end)
