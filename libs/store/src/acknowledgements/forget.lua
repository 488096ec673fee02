-- Removes the records of interchanges that have left the installation's index.
--
-- Input: ids

-- @include ./include/interchanges.lua

for _, id in ipairs(input.ids) do
  local record = call('ZREM', 'past:interchanges', id) == 1 and readInterchange(id)
  if record then
    listInterchange('ZREM', id, record)
    call('HDEL', 'interchanges', id)
  end
end
