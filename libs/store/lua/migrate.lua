-- One bounded step of bringing a route from format 1 to format 2. A route without data is marked as format 2.
--
-- Every script of format 1 begins by reading the string `route`. The first step puts a hash in its place, so that such a
-- script can only fail from then on, even in a process that was frozen. The hash also records how far the migration is.
--
-- Input: finish? (what has to be done outside this route's keys is done)
-- Output: { next }: another step, a call with `finish`, or nothing

local MOST = 1000

local kind = call('TYPE', 'route').ok
if kind == 'none' then
  call('HSET', 'route', 'format', 2)
elseif kind == 'string' then
  call('RENAME', 'route', prefix .. 'figures')
  call('HSET', 'route', 'format', 1, 'batches', 0)
end
if call('HGET', 'route', 'format') ~= '1' then return { next = 'nothing' } end

-- Format 1 counted sealed items for the route alone, and not for each destination.
local first = tonumber(call('HGET', 'route', 'batches'))
local ids = call('ZRANGE', 'pending', first, first + MOST - 1)
for _, id in ipairs(ids) do
  local batch = read('batch:' .. id)
  local destination = edit('destination:' .. batch.destination)
  destination.sealedItems = (destination.sealedItems or 0) + batch.count - batch.done
  destination.sealedBytes = (destination.sealedBytes or 0) + batch.bytesLeft
end
call('HINCRBY', 'route', 'batches', #ids)
if #ids == MOST then return { next = 'step' } end
if not input.finish then return { next = 'finish' } end

call('DEL', 'control-numbers')
-- Format 1 reserved file names for each destination alone.
for _, name in ipairs(call('SMEMBERS', 'destinations')) do call('DEL', 'names:' .. name) end
call('HSET', 'route', 'format', 2)
return { next = 'nothing' }
