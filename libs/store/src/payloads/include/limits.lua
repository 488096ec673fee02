-- The limits on intake. `limits` is { items, bytes, memoryBytes, usedBytes, spills, rate? }.

-- @include ./share.lua

-- How many more messages the route's rate allows, and when it next allows one.
local function rateRoom(rate)
  while true do
    local atMs, count = string.match(call('LINDEX', 'taken-at', 0) or '', '(%d+):(%d+)')
    if not atMs then return rate.count, now + rate.periodMs end
    if atMs + rate.periodMs >= now then return rate.count - counter('takenLately'), atMs + rate.periodMs + 1 end
    call('LPOP', 'taken-at')
    add('takenLately', -count)
  end
end

local function spendRate(limits, count)
  if not limits.rate then return end
  call('RPUSH', 'taken-at', string.format('%d:%d', now, count))
  add('takenLately', count)
end

-- Gives { messages, bytes, limit, untilMs? }: what may still come in, and the limit that would be met first.
local function intakeRoom(limits)
  local room = {
    limit = 'backlog',
    messages = limits.items - counter('unsplitItems') - counter('unassignedItems') - counter('sealedItems'),
    bytes = limits.bytes - counter('unsplitBytes') - counter('unassignedBytes') - counter('sealedBytes'),
  }
  if room.messages <= 0 or room.bytes <= 0 then
    room.messages = 0
  elseif overShare(limits) then
    room.messages, room.limit = 0, 'memory'
  elseif limits.rate then
    local count, untilMs = rateRoom(limits.rate)
    if count < room.messages then room.messages, room.limit, room.untilMs = math.max(count, 0), 'rate', untilMs end
  end
  return room
end
