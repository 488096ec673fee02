-- Forgets pages of dead letters that are history. Their ids are in their compressed text, so the caller has to name them.
--
-- Input: pages: [{ number, keys }]

-- @include ../assigning/include/dead-letters.lua

for _, page in ipairs(input.pages) do
  if call('ZREM', 'past:mended', page.number) == 1 then
    for _, key in ipairs(page.keys) do
      local left = {}
      for _, order in ipairs(ordersOf(key)) do
        if math.floor(order / PAGE_LETTERS) ~= page.number then left[#left + 1] = order end
      end
      if #left > 0 then tableSet('dead-ids', key, table.concat(left, ' ')) else tableDelete('dead-ids', key) end
    end
    erase(pageKey(page.number))
    call('DEL', textKey(page.number))
  end
end
