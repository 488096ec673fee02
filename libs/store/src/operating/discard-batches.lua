-- Ends batches and groups of a destination that is no longer configured, without delivering them.
--
-- Input: token, destination, batches: [{ id, left, releases, paged, rows, deliveries, chains, requests: [news] }]
--        `left` is how many of its items had no outcome when the caller read it, and `chains` are those of a group's keys.
-- Output: { served } if a process still works on that destination; else { items }

-- @include ../assigning/include/batches.lua
-- @include ../delivering/include/journal.lua
-- @include ../messages/include/deaths.lua
-- @include ./include/operations.lua
-- @include ../accepting/include/requests.lua

return once(function()
  local destination, items = editDestination(input.destination), 0
  if call('EXISTS', 'workers:' .. queueOf(input.destination)) == 1 then return { served = true } end
  for _, given in ipairs(input.batches) do
    local batch = read('batch:' .. given.id) or none
    if (batch.state == 'pending' or batch.state == 'held') and batch.count - batch.done == given.left then
      items = items + given.left
      addAction(edit('batch:' .. given.id), { event = 'discarded' })
      call('SREM', 'skipped', given.id)
      if batch.first or batch.blocked then leaveOrder(given.id, batch, given.chains) end
      countDiscardedRows(given.rows or none)
      clearJournal(given.deliveries)
      updateRequests(given.requests)
      finishBatch(given.id, batch, 'discarded', given.releases, given.paged)
    end
  end
  publishAnswers()
  if items > 0 then emitAction('discard', { destination = input.destination, of = 'items', count = items }) end
  destination.discarded = (destination.discarded or 0) + items
  return { items = items }
end)
