-- Writes a piece of a blob that is too large for one call. It expires unless a bulk or dead letter takes it up.
--
-- Input: blob, offset, limits. Attachment: the piece.
-- Output: { stored }, false if the store is too full or the earlier pieces have gone.

local key = 'payload:' .. input.blob
if input.limits.usedBytes >= input.limits.memoryBytes or call('STRLEN', key) < input.offset then
  call('UNLINK', key)
  return { stored = false }
end
call('SETRANGE', key, input.offset, ARGV[2])
call('PEXPIRE', key, 10 * 60 * 1000)
return { stored = true }
