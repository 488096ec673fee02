-- Records files that are staged at a destination, and reserves their names.
--
-- Input: token, batch, entries: [{ parcel, staged, name }]
-- Output: { fenced }, or { reserved: [boolean] }

local lease = read('lease:' .. input.token)
if not lease or not lease.held[input.batch] then return { fenced = true } end

local names, parcels, records, reserved = 'names:' .. lease.destination, {}, {}, {}
for at, entry in ipairs(input.entries) do parcels[at] = entry.parcel end
local earlier = callOnAll('HMGET', 'journal', parcels)
for at, entry in ipairs(input.entries) do
  local earlierName = earlier[at] and cjson.decode(earlier[at]).name
  if earlierName and call('HGET', names, earlierName) == entry.parcel then call('HDEL', names, earlierName) end
  records[2 * at - 1], records[2 * at] = entry.parcel, cjson.encode({ name = entry.name, staged = entry.staged })
  reserved[at] = call('HSETNX', names, entry.name, entry.parcel) == 1
end
callOnAll('HSET', 'journal', records)
return { reserved = reserved }
