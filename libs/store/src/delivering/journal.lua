-- Replaces the records of parcels, for the worker that holds their batch. An entry without `staged` leaves none.
--
-- Input: token, batch (or the group that it is in), entries: [{ parcel, staged?, witness? }]
-- Output: { fenced? }

-- @include ./include/journal.lua

local claim = (read('batch:' .. input.batch) or none).claim
if not claim or claim.token ~= input.token then return { fenced = true } end

local parcels, fields, counts = {}, {}, {}
for at, entry in ipairs(input.entries) do
  parcels[at] = entry.parcel
  if entry.staged then
    fields[#fields + 1], fields[#fields + 2] = entry.parcel, cjson.encode({ staged = entry.staged, witness = entry.witness })
  end
  if entry.witness then counts[entry.witness] = (counts[entry.witness] or 0) + 1 end
end
clearJournal(parcels)
callOnAll('HSET', 'journal', fields)
countWitnesses(counts)
