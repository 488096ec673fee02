-- The hash `journal` has a record for each parcel whose file is staged.

local function clearJournal(destinationName, parcels)
  for at, staged in ipairs(callOnAll('HMGET', 'journal', parcels)) do
    local name = staged and cjson.decode(staged).name
    if name and call('HGET', 'names:' .. destinationName, name) == parcels[at] then call('HDEL', 'names:' .. destinationName, name) end
  end
  callOnAll('HDEL', 'journal', parcels)
end
