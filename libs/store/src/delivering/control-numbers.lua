-- Counts the EDI control numbers of the whole installation, so it runs on keys that belong to no route.
--
-- Input: raise? [[series, number]]: numbers that count as used
--        take?  { batch, series, count, lowest }. A batch that asks again gets the same numbers.
-- Output: { first? }

local REMEMBERED_MS = 7 * 24 * 3600 * 1000

local function lastOf(series)
  return tonumber(call('HGET', 'last', series) or 0)
end

local function raise(series, number)
  if number > lastOf(series) then call('HSET', 'last', series, string.format('%d', number)) end
end

for _, used in ipairs(input.raise or none) do raise(used[1], used[2]) end

local take = input.take
if not take then return end
local taken = read('taken:' .. take.batch)
if taken then return taken end
local first = math.max(lastOf(take.series) + 1, take.lowest)
raise(take.series, first + take.count - 1)
return write('taken:' .. take.batch, { first = first }, REMEMBERED_MS)
