-- Stores the content of a file that its server has removed on being read. If another poller has meanwhile handed the
-- intake on without it, the file gets an intake of its own.
--
-- Input: intake, place, entry, upload, line, source, terms. Attachment: the content, if the upload says so.

-- @include ../splitting/include/intakes.lua

if read('blob:' .. input.upload.id) then return end
addBlob(input.upload)

local intake = edit('intake:' .. input.intake)
if intake and intake.state == 'claiming' and not (intake.copies or none)[input.place] then
  intake.copies = intake.copies or {}
  intake.copies[input.place] = input.entry
  return
end

local id, own = newIntake({ kind = 'files', line = input.line, source = input.source, terms = input.terms })
addMessages(own, 1, 0)
add('messages', 1)
call('SET', 'entries:' .. id, '[' .. input.entry .. ']')
indexReceived(id, { cjson.decode(input.entry) })
offerToSplitters(id, own)
