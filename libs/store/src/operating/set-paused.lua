-- Records that destinations are to be paused or resumed. BullMQ carries that out: until `note-pauses.lua` has heard that
-- it did, every heartbeat is told of it.
--
-- Input: token, paused, destinations, destination? (the one that the operator named)

-- @include ./include/operations.lua

return once(function()
  local unapplied = route.unappliedPauses or {}
  for _, name in ipairs(input.destinations) do
    call('HSET', 'pauses', name, tostring(input.paused))
    unapplied[name] = input.paused
  end
  setOnRoute('unappliedPauses', unapplied)
  emitAction(input.paused and 'pause' or 'resume', { destination = input.destination })
  return {}
end)
