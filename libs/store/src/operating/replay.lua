-- Adds a batch with the rows of a delivered one, if all of them are still kept.
--
-- Input: token, of (the first batch, or its group), member? (its place in the group), place? (of the one item of a run), draft
-- Output: { gone? }

-- @include ../assigning/include/batches.lua
-- @include ./include/operations.lua

return once(function()
  if not read('batch:' .. input.of) then return { gone = true } end
  for blob in pairs(input.draft.retains) do
    if not read('blob:' .. blob) or call('EXISTS', 'trace:' .. bulkOfBlob(blob)) == 0 then return { gone = true } end
  end
  addBatch(input.draft)
  emitAction('replay', { destination = input.draft.destination, target = input.draft.id })
  addAction(edit('batch:' .. input.of), { event = 'replayed', batch = input.draft.id, member = input.member, place = input.place })
  return {}
end)
