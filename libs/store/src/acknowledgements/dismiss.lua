-- Resolves interchanges without sending them again. Those that are no trouble are passed over.
--
-- Input: token, ids
-- Output: { count }

-- @include ./include/interchanges.lua
-- @include ../operating/include/operations.lua

return once(function()
  local count, target = 0, nil
  for _, id in ipairs(input.ids) do
    local record = readInterchange(id)
    if record and isOpenInterchange(record) and record.state ~= 'awaited' then
      resolveInterchange(id, record, { action = 'dismissed' })
      count, target = count + 1, id
    end
  end
  if count > 0 then emitAction('dismiss', { of = 'interchanges', count = count, target = target }) end
  return { count = count }
end)
