-- Records an event that changes nothing else under these keys.
--
-- Input: token, event, lifeMs? (how long events are kept, where no purge removes them)

-- @include ../operating/include/operations.lua

-- Anyone who may read can download, and cron may start a process every minute. So the events of each of these lists
-- push out only each other.
local OF_PROCESSES, MOST_OF_A_LIST = 'starts-and-stops', 2000
local LISTS = { download = 'downloads', start = OF_PROCESSES, stop = OF_PROCESSES, reloaded = OF_PROCESSES, refused = OF_PROCESSES }

return once(function()
  local id, list = emitAction(input.event.kind, input.event), LISTS[input.event.kind]
  if list and call('RPUSH', list, id) > MOST_OF_A_LIST then call('XDEL', 'events', call('LPOP', list)) end
  if input.lifeMs then
    call('XTRIM', 'events', 'MINID', string.format('%d', now - input.lifeMs))
    for _, key in ipairs({ 'events', list }) do call('PEXPIRE', key, string.format('%d', input.lifeMs)) end
  end
  return {}
end)
