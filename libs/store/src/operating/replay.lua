-- Adds a batch with the rows of a delivered one, if all of them are still kept.
--
-- Input: token, of (the first batch, or its group), member? (its place in the group), place? (of the one item of a run), draft,
--        resends? ({ id, version, places? } of the interchange that this resolves, with the places that are sent as JSON)
-- Output: { gone?, changed? (the interchange has been answered or sent again meanwhile) }

-- @include ../acknowledgements/include/interchanges.lua
-- @include ./include/operations.lua

return once(function()
  if not read('batch:' .. input.of) then return { gone = true } end
  for blob in pairs(input.draft.retains) do
    if not read('blob:' .. blob) or call('EXISTS', 'trace:' .. bulkOfBlob(blob)) == 0 then return { gone = true } end
  end
  local resends = input.resends
  local sent = resends and readInterchange(resends.id)
  if resends and (not sent or sent.version ~= resends.version or (sent.resolved or none).batch) then return { changed = true } end
  addBatch(input.draft)
  if sent then resolveInterchange(resends.id, sent, { action = 'resent', batch = input.draft.id, places = resends.places }) end
  emitAction(sent and 'resend' or 'replay', { destination = input.draft.destination, target = input.draft.id })
  addAction(edit('batch:' .. input.of), { event = 'replayed', batch = input.draft.id, member = input.member, place = input.place })
  return {}
end)
