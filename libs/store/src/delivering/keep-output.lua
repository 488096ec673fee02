-- Gives the output that is kept for a delivery. If there is none, `upload` becomes it.
--
-- Input: delivery, owner (the blob of its first row, with which the output is released), upload?
-- Output: { kept?: { blob, bytes } }

-- @include ../payloads/include/blobs.lua

local key, upload = 'outputs:' .. input.owner, input.upload
local kept = call('HGET', key, input.delivery)
if upload and kept ~= upload.id then
  addBlob(upload)
  if kept or ((read('blob:' .. input.owner) or none).refs or 0) == 0 then
    dropBlob(upload.id)
  else
    kept, edit('blob:' .. input.owner).hasOutputs = upload.id, true
    call('HSET', key, input.delivery, kept)
  end
end
return { kept = kept and { blob = kept, bytes = read('blob:' .. kept).bytes } or nil }
