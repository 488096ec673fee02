-- Replaces a record that plain TypeScript has worked out, unless it has changed since it was read.
--
-- Input: key, lifeMs?, event? (for the route's stream, with its `kind`)
-- Attachments: the record as it was read, and as it is to be. Each is empty for none.
-- Output: { swapped }

-- @include ../events/include/events.lua

local stored, before, after = call('GET', input.key) or '', ARGV[2], ARGV[3]
if stored ~= before then return { swapped = stored == after } end

if after == '' then call('DEL', input.key) else call('SET', input.key, after) end
if input.lifeMs then call('PEXPIRE', input.key, string.format('%d', input.lifeMs)) end
if input.event then emit(input.event.kind, input.event) end
return { swapped = true }
