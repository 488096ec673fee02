-- Puts dead letters of format 1, which had a record each, on a page.
--
-- Input: list (the sorted set that has their ids: `dead`, or `old-mended` for those that were mended), ids,
--        page (a draft), mends? (for each of its letters: { action, atMs, intake?, first? })

-- @include ../assigning/include/dead-letters.lua

if not call('ZSCORE', input.list, input.ids[1]) then return end

local page, number = newPage(input.page)
local changes, dead = {}, {}
for at, letter in ipairs(input.page.letters) do
  listOrder(letter.key, ordersOf(letter.key), number, at - 1)
  setLetterState(page, at - 1, input.mends and 'm' or '.')
  local cause = input.page.causes[letter.cause]
  if input.mends then input.mends[at].places = { at - 1 } else changes[cause] = (changes[cause] or 0) + 1 end
  if input.mends then
    countDeaths({ letter.counted }, number)
    countMends({ letter.counted }, input.mends[at].action, input.mends[at].intake)
  else
    dead[#dead + 1] = letter.counted
  end
end
countDeaths(dead, number)
page.mends = input.mends
for cause, count in pairs(changes) do
  call('ZINCRBY', 'dead-causes', -count, cause)
  call('UNLINK', 'dead-by-cause:' .. cause)
end
countOnPage(number, page, changes)
if input.mends then call('ZADD', 'past:mended', call('ZSCORE', input.list, input.ids[#input.ids]), number) end
for _, id in ipairs(input.ids) do call('DEL', (input.mends and 'mended:' or 'dead:') .. id) end
callOnAll('ZREM', input.list, input.ids)
