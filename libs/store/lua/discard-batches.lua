-- Ends batches of a destination that is no longer configured, without delivering them.
--
-- Input: token, destination, batches: [{ id, releases, paged, parcels, requests: [news] }]
-- Output: { served } if a worker holds batches of that destination; else { items }

-- @include batches
-- @include journal
-- @include operations
-- @include requests

return once(function()
  local destination, items = editDestination(input.destination), 0
  if destination.slots > 0 then return { served = true } end
  for _, given in ipairs(input.batches) do
    local batch = read('batch:' .. given.id) or none
    if batch.state == 'pending' or batch.state == 'held' then
      items = items + batch.count - batch.done
      addAction(edit('batch:' .. given.id), { event = 'discarded' })
      call('ZREM', 'ready:' .. input.destination, given.id)
      if batch.skip then call('LREM', 'skips:' .. input.destination, 0, given.id) end
      clearJournal(given.parcels)
      for _, news in ipairs(given.requests) do updateRequest(news) end
      finishBatch(given.id, batch, 'discarded', given.releases, given.paged)
    end
  end
  publishAnswers()
  destination.discarded = (destination.discarded or 0) + items
  return { items = items }
end)
