-- Reads which `dedupe` keys the route remembers.
--
-- Input: keys
-- Output: { seen: { key: the destinations that lack its item } }

-- @include ./include/duplicates.lua

return { seen = seenAmong(input.keys) }
