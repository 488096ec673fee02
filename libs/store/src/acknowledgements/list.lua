-- The newest of several lists of interchanges.
--
-- Input: lists (how their members start), before (a place), most (of each)
-- Output: { places: ["<time> <id>"] }

local places = {}
for _, list in ipairs(input.lists) do
  for _, member in ipairs(call('ZRANGE', 'interchange-lists', '(' .. list .. input.before, '(' .. list, 'BYLEX', 'REV', 'LIMIT', 0, input.most)) do
    places[#places + 1] = string.sub(member, #list + 1)
  end
end
return { places = places }
