-- Records that a blob has been copied to the spill, and frees its place in the store.
--
-- Input: blob

-- @include ./include/blobs.lua

local id = input.blob
local blob = edit('blob:' .. id)
if not blob then
  call('SADD', 'trash', id)
elseif not blob.spilled then
  call('UNLINK', 'payload:' .. id)
  if blob.refs > 0 then
    call('ZREM', 'resident', id)
    add('residentBytes', -blob.bytes)
  else
    local sinceMs = call('ZSCORE', 'past:payloads', id)
    call('ZREM', 'past:payloads', id)
    call('ZADD', 'past:spilled', sinceMs, id)
    add('pastSpilledBytes', blob.bytes)
  end
  blob.spilled = true
end
