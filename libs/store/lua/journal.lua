-- Records files that are staged at a destination, and reserves their names.
--
-- Input: token, batch, entries: [{ parcel, staged, name }]
-- Output: { fenced }, or { reserved: [boolean] }

local lease = read('lease:' .. input.token)
if not lease or not lease.held[input.batch] then return { fenced = true } end

local names, reserved = 'names:' .. lease.destination, {}
for at, entry in ipairs(input.entries) do
  local earlier = call('HGET', 'journal', entry.parcel)
  local earlierName = earlier and cjson.decode(earlier).name
  if earlierName and call('HGET', names, earlierName) == entry.parcel then call('HDEL', names, earlierName) end
  call('HSET', 'journal', entry.parcel, cjson.encode({ name = entry.name, staged = entry.staged }))
  reserved[at] = call('HSETNX', names, entry.name, entry.parcel) == 1
end
return { reserved = reserved }
