-- Replaces the records of deliveries, for the worker that holds their batch. An entry without `staged` leaves none.
--
-- Input: token, batch (or the group that it is in), entries: [{ delivery, staged?, witness? }]
-- Output: { fenced? }

-- @include ./include/journal.lua

local claim = (read('batch:' .. input.batch) or none).claim
if not claim or claim.token ~= input.token then return { fenced = true } end

local deliveries, fields, counts = {}, {}, {}
for at, entry in ipairs(input.entries) do
  deliveries[at] = entry.delivery
  if entry.staged then
    fields[#fields + 1], fields[#fields + 2] = entry.delivery, cjson.encode({ staged = entry.staged, witness = entry.witness })
  end
  if entry.witness then counts[entry.witness] = (counts[entry.witness] or 0) + 1 end
end
clearJournal(deliveries)
callOnAll('HSET', 'journal', fields)
countWitnesses(counts)
