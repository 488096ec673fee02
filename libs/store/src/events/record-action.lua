-- Records an event that changes nothing else under these keys.
--
-- Input: token, event, lifeMs? (how long events are kept, where no purge removes them)

-- @include ../operating/include/operations.lua

-- Anyone who may read can download, and cron may start a process every minute. So the events of each of these lists
-- push out only each other.
local LISTS, MOST_OF_A_LIST = { download = 'downloads', start = 'starts-and-stops', stop = 'starts-and-stops' }, 2000

return once(function()
  local id, list = emitAction(input.event.kind, input.event), LISTS[input.event.kind]
  if list and call('RPUSH', list, id) > MOST_OF_A_LIST then call('XDEL', 'events', call('LPOP', list)) end
  if input.lifeMs then
    call('XTRIM', 'events', 'MINID', string.format('%d', now - input.lifeMs))
    for _, key in ipairs({ 'events', list }) do call('PEXPIRE', key, string.format('%d', input.lifeMs)) end
  end
  return {}
end)
