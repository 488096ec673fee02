-- Records an action that changes nothing else under these keys.
--
-- Input: token, event, lifeMs? (of the whole stream, from now)

-- @include ../operating/include/operations.lua

-- Anyone who may read can download, so downloads push out only each other.
local MOST_DOWNLOADS = 2000

return once(function()
  local id = emitAction(input.event.kind, input.event)
  if input.event.kind == 'download' and call('RPUSH', 'downloads', id) > MOST_DOWNLOADS then
    call('XDEL', 'events', call('LPOP', 'downloads'))
  end
  if input.lifeMs then call('PEXPIRE', 'events', string.format('%d', input.lifeMs)) end
  return {}
end)
