-- Discards dead letters, gives one its original content back, or retries them as one intake, which takes over their
-- references to their blobs.
--
-- Input: token, action (retried, corrected, restored or discarded), label (for the job),
--        letters [{ id, order, details?, upload?, draft? }]: a correction has `details` and `upload`, and `draft` is a
--        restored letter. One whose `order` has changed was mended by someone else and has died again, and is left alone.
-- Attachment: a correction's content, unless it is in the spill.
-- Output: { missed: [id] }

-- @include ../assigning/include/dead-letters.lua
-- @include ../splitting/include/intakes.lua
-- @include ./include/operations.lua

return once(function()
  local missed, entries, intakeId, intake = {}, {}
  for _, given in ipairs(input.letters) do
    local letter = read('dead:' .. given.id)
    if not letter or letter.order ~= given.order then
      table.insert(missed, given.id)
    elseif input.action == 'discarded' or given.draft then
      if given.draft then retainBlob(given.draft.blob, 1) end
      if letter.blob then releaseBlob(letter.blob, 1) end
      mendDeadLetter(given.id, letter, { action = input.action })
      if given.draft then addDeadLetter(given.draft) end
    else
      if given.upload then
        addBlob(given.upload)
        if letter.blob then releaseBlob(letter.blob, 1) end
      end
      if not intake then intakeId, intake = newIntake({ kind = 'retry', line = 'retry', source = 'retry', label = input.label }) end
      mendDeadLetter(given.id, letter, { action = input.action, intake = intakeId, message = #entries })
      local only = letter.destinations and ',"destinations":' .. cjson.encode(letter.destinations) or ''
      table.insert(entries, '{"id":' .. cjson.encode(given.id) .. ',"details":' .. (given.details or letter.details) .. only .. '}')
    end
  end
  if intake then
    call('SET', 'entries:' .. intakeId, '[' .. table.concat(entries, ',') .. ']')
    addMessages(intake, #entries, 0)
    offerToSplitters(intakeId, intake)
  end
  return { missed = missed }
end)
