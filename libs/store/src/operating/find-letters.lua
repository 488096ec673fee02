-- Reads where the dead letters of ids are, mended ones included.
--
-- Input: keys, the hashes of the ids
-- Output: { orders: for each key, those of its letters, oldest first and with spaces between }

-- @include ../scripting/table.lua

local orders = {}
for at, key in ipairs(input.keys) do orders[at] = tableGet('dead-ids', key) or '' end
return { orders = orders }
