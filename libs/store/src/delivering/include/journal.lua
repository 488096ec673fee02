-- The hash `journal` has a record for each delivery whose file is under way: { staged, witness? }. `staged` is a
-- `FileRecord` as JSON, and `witness` the empty file that shows whether it was renamed. The hash `witnesses` counts the
-- records that need each.

local function countWitnesses(counts)
  for witness, count in pairs(counts) do
    if count ~= 0 and call('HINCRBY', 'witnesses', witness, count) <= 0 then call('HDEL', 'witnesses', witness) end
  end
end

local function clearJournal(deliveries)
  local counts = {}
  for _, text in ipairs(callOnAll('HMGET', 'journal', deliveries)) do
    local witness = text and cjson.decode(text).witness
    if witness then counts[witness] = (counts[witness] or 0) - 1 end
  end
  countWitnesses(counts)
  callOnAll('HDEL', 'journal', deliveries)
end
